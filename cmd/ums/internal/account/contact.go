package account

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/keys"
	"example.org/ums/ua"
)

type contactResult struct {
	Address     keys.Address `json:"address"`
	Status      ua.Standing  `json:"status,omitempty"`
	Fingerprint string       `json:"fingerprint,omitempty"`
	// Verified says that the user has compared the fingerprint.
	Verified bool `json:"verified"`
}

func showContact(c ua.Contact) contactResult {
	result := contactResult{Address: c.Address, Status: c.Standing, Verified: c.Compared}
	if c.Root != (keys.Public{}) {
		result.Fingerprint = c.Root.Fingerprint()
	}
	return result
}

// Contact returns `ums contact`.
func (c Commands) Contact() *cobra.Command {
	return cli.Group("contact", "Accept, block and check the people who write to you",
		&cobra.Command{
			Use:   "add ADDRESS",
			Short: "Accept someone, or lift a block",
			Long: `Accepts someone, or lifts a block. Their key is pinned, their mail moves from requests to the inbox,
and they are given a mailbox of their own, which strangers cannot fill. Writing to them does the same.`,
			Example: "  ums contact add bob@b.example",
			Args:    cli.Args(1, 1), RunE: c.onContact(c.addContact),
		},
		&cobra.Command{
			Use:     "block ADDRESS",
			Short:   "Stop hearing from someone",
			Long:    "Closes the mailbox that you gave someone, and files whatever else they send under refused.",
			Example: "  ums contact block mallory@m.example",
			Args:    cli.Args(1, 1), RunE: c.onContact(c.blockContact),
		},
		&cobra.Command{
			Use: "ls", Short: "List your contacts", Example: "  ums contact ls",
			Args: cli.Args(0, 0), RunE: c.Listing(c.listContacts),
		},
		&cobra.Command{
			Use:   "verify ADDRESS [FINGERPRINT]",
			Short: "Compare fingerprints with someone",
			Long: "Shows the fingerprint pinned for someone, and your own. Given the one that they read to you from\n" +
				"their `ums account`, it records a match and exits 1 on any other. That rules out a server having\nswapped their key before you first met.",
			Example: "  ums contact verify bob@b.example\n  ums contact verify bob@b.example mfrg-gzdf-mztw-q2lk-nnwg-23tp-obyx-e43u",
			Args:    cli.Args(1, -1), RunE: c.onContact(c.verifyContact),
		},
		&cobra.Command{
			Use:     "trust ADDRESS",
			Short:   "Accept that someone's key has changed",
			Long:    "Pins the key that an address has now, in place of the one you knew. Ask them first, by another\nway: a changed key is also what an impostor would show.",
			Example: "  ums contact trust bob@b.example",
			Args:    cli.Args(1, 1), RunE: c.onContact(c.trustContact),
		},
		&cobra.Command{
			Use:   "unseal ADDRESS",
			Short: "Allow ordinary mail to someone who has left ums",
			Long: `Someone whom you have once reached sealed is never sent ordinary mail, even if their server says
that they have gone. This lifts that rule for them, until ums reaches them again. Ask them first:
vanishing is also what an attacker would fake, to read what you write.`,
			Example: "  ums contact unseal bob@b.example",
			Args:    cli.Args(1, 1), RunE: c.onContact(c.unsealContact),
		},
	)
}

// onContact makes a command that takes an address, changes something, and says what.
func (c Commands) onContact(change func(ctx context.Context, address keys.Address, rest []string) (ua.Contact, []string, error)) func(*cobra.Command, []string) error {
	return c.Synced(func(ctx context.Context, args []string) error {
		address, err := keys.ParseAddress(args[0])
		if err != nil {
			return err
		}
		contact, lines, err := change(ctx, address, args[1:])
		if err != nil {
			return err
		}
		if err := cli.Print(c.Shell, showContact(contact), lines...); err != nil {
			return err
		}
		return c.Share(ctx)
	})
}

func (c Commands) addContact(ctx context.Context, address keys.Address, _ []string) (ua.Contact, []string, error) {
	if err := c.Agent.AddContact(ctx, address); err != nil {
		return ua.Contact{}, nil, err
	}
	contact, err := c.Agent.Contact(ctx, address)
	return contact, []string{fmt.Sprintf("accepted %s, with the fingerprint %s", address, contact.Root.Fingerprint())}, err
}

func (c Commands) blockContact(_ context.Context, address keys.Address, _ []string) (ua.Contact, []string, error) {
	return ua.Contact{Address: address, Standing: ua.Blocked}, []string{"blocked " + string(address)}, c.Agent.Block(address)
}

func (c Commands) verifyContact(ctx context.Context, address keys.Address, fingerprint []string) (ua.Contact, []string, error) {
	if len(fingerprint) > 0 {
		if err := c.Agent.Compare(ctx, address, strings.Join(fingerprint, "")); err != nil {
			return ua.Contact{}, nil, err
		}
	}
	contact, err := c.Agent.Contact(ctx, address)
	verdict := "not compared yet: ask them for theirs, and give it after the address"
	if contact.Compared {
		verdict = "compared, and the same"
	}
	return contact, []string{cli.Field("Theirs", contact.Root.Fingerprint()), cli.Field("Yours", c.Agent.Root().Fingerprint()), verdict}, err
}

func (c Commands) trustContact(ctx context.Context, address keys.Address, _ []string) (ua.Contact, []string, error) {
	root, err := c.Agent.Trust(ctx, address)
	if err != nil {
		return ua.Contact{}, nil, err
	}
	contact, err := c.Agent.Contact(ctx, address)
	return contact, []string{fmt.Sprintf("pinned %s for %s", root.Fingerprint(), address)}, err
}

func (c Commands) unsealContact(_ context.Context, address keys.Address, _ []string) (ua.Contact, []string, error) {
	return ua.Contact{Address: address}, []string{fmt.Sprintf("mail to %s may now go unsealed, if ums does not reach them", address)}, c.Agent.Unseal(address)
}

func (c Commands) listContacts(context.Context, []string) error {
	contacts, err := c.Agent.Contacts()
	if err != nil {
		return err
	}
	var results []contactResult
	for _, contact := range contacts {
		results = append(results, showContact(contact))
	}
	c.NoteIfNone(len(results), "No contacts yet.")
	return cli.Table(c.Shell, results, "ADDRESS STATUS FINGERPRINT", func(r contactResult) []string {
		if r.Verified {
			r.Fingerprint += " (compared)"
		}
		return []string{string(r.Address), string(r.Status), r.Fingerprint}
	})
}
