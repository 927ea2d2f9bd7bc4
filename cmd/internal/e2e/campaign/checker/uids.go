package checker

import (
	"fmt"

	"github.com/emersion/go-imap/v2"

	"example.org/ums/cmd/internal/e2e/campaign/ledger"
	"example.org/ums/cmd/internal/e2e/campaign/topology"
)

// Numbers is what a mail client remembers of an account: for each folder, by name, its
// UIDVALIDITY and the Message-ID at each UID.
type Numbers map[string]numbering

type numbering struct {
	validity uint32
	messages map[imap.UID]string
}

// ReadNumbers returns those of a user's folders of mail.
func ReadNumbers(w *topology.World, u *topology.User) (all Numbers, _ error) {
	err := w.Retry("the UIDs of "+u.Address+" are read", func() (err error) {
		defer w.Bound("reading the UIDs of " + u.Address)()
		all, err = readNumbers(u)
		return err
	})
	return all, err
}

func readNumbers(u *topology.User) (Numbers, error) {
	client, err := u.IMAP()
	if err != nil {
		return nil, err
	}
	defer client.Close()
	all := Numbers{}
	for _, folder := range []string{ledger.Inbox, ledger.Sent, topology.Kept} {
		selected, err := client.Select(mailbox(folder), &imap.SelectOptions{ReadOnly: true}).Wait()
		if err != nil {
			return nil, err
		}
		fetched, err := client.Fetch(imap.UIDSet{{Start: 1}}, &imap.FetchOptions{UID: true, Envelope: true}).Collect()
		if err != nil {
			return nil, err
		}
		all[folder] = numbering{selected.UIDValidity, map[imap.UID]string{}}
		for _, m := range fetched {
			if m.Envelope != nil { // Otherwise it is news of a flag.
				all[folder].messages[m.UID] = m.Envelope.MessageID
			}
		}
	}
	return all, nil
}

// Len counts the messages.
func (n Numbers) Len() (count int) {
	for _, folder := range n {
		count += len(folder.messages)
	}
	return count
}

// Extend requires numbers to differ from earlier ones only by further messages, with higher UIDs.
func (n Numbers) Extend(earlier Numbers) error {
	for name, was := range earlier {
		now, highest := n[name], imap.UID(0)
		if now.validity != was.validity {
			return fmt.Errorf("the UIDVALIDITY of %s was %d, and is %d", name, was.validity, now.validity)
		}
		for uid, id := range was.messages {
			if found, ok := now.messages[uid]; !ok || found != id {
				return fmt.Errorf("UID %d of %s was %q, and is %q", uid, name, id, found)
			}
			highest = max(highest, uid)
		}
		for uid := range now.messages {
			if _, known := was.messages[uid]; !known && uid < highest {
				return fmt.Errorf("UID %d of %s has come after %d", uid, name, highest)
			}
		}
	}
	return nil
}
