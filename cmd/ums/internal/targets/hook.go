package targets

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/gateways/webhook"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
)

type hookResult struct {
	Target  string       `json:"target"`
	Label   keys.Name    `json:"label"`
	From    keys.Address `json:"from"`
	Created time.Time    `json:"created"`
	URL     string       `json:"url,omitempty"`
	Void    bool         `json:"void,omitempty"`
	Removed bool         `json:"removed,omitempty"`
}

func showHook(h ua.Hook) hookResult {
	return hookResult{Target: h.Target, Label: h.Label, From: ua.HookAddress(h), Created: h.Created, Void: h.Void}
}

// Hook returns `ums hook`.
func (c Commands) Hook() *cobra.Command {
	var label string
	add := &cobra.Command{
		Use:   "add NAME",
		Short: "Print a secret URL that posts to one of your targets",
		Long: `Prints a secret URL at your server. Whoever has it can post to the target, and can read nothing. It
is shown only this once, so make one for each script or provider. It takes a POST of text, JSON, a
form, files or a whole mail. Your server sees each message while it seals it, and readers see it as
unsigned, from LABEL@webhook.invalid.`,
		Example: `  url=$(ums hook add ops --label backup)
  curl "$url" -d "The backup is done."
  curl "$url" -F subject=Report -F file=@report.pdf`,
		Args: cli.Args(1, 1),
		RunE: c.Synced(func(ctx context.Context, args []string) error { return c.addHook(ctx, args[0], label) }),
	}
	add.Flags().StringVar(&label, "label", "", "the `name` that readers see (default: script, script2 and so on)")
	remove := &cobra.Command{
		Use:   "rm NAME [LABEL]",
		Short: "Remove a webhook",
		Long: `Removes a webhook, whose URL stops working at once. The target needs no rotation. A target's name or
a label will do alone, if it fits only one hook.`,
		Example: "  ums hook rm ops backup",
		Args:    cli.Args(1, 2),
		RunE: c.Synced(func(ctx context.Context, args []string) error {
			if label != "" {
				args = append(args, label)
			}
			return c.removeHook(ctx, args)
		}),
	}
	remove.Flags().StringVar(&label, "label", "", "the hook's `name`, in place of LABEL")
	return cli.Group("hook", "Add, list and remove the webhooks by which programs post", add,
		&cobra.Command{
			Use: "ls [NAME]", Short: "List your webhooks, or those of one target", Example: "  ums hook ls",
			Args: cli.Args(0, 1), RunE: c.Listing(c.listHooks),
		}, remove)
}

func (c Commands) addHook(ctx context.Context, name, label string) error {
	site, _, err := c.Agent.Site(ctx, "")
	switch {
	case err != nil:
		return err
	case site == "":
		return errors.New("your server has no web port; ask its operator to set listen under [web] in umsd.toml")
	case !keepsSecrets(site):
		return fmt.Errorf("%s is plain HTTP, which would give the secret away; ask its operator to set a certificate, or url under [web] in umsd.toml", site)
	}
	hook, token, err := c.Agent.AddHook(ctx, name, label)
	if err != nil {
		return err
	}
	result := showHook(hook)
	result.URL = webhook.URL(site, token)
	c.Notef("Whoever has this URL can post to %s as %s. It is not shown again:", hook.Target, result.From)
	return cli.Print(c.Shell, result, result.URL)
}

func keepsSecrets(site wire.Site) bool {
	u, err := url.Parse(string(site))
	if err != nil {
		return false
	}
	ip, _ := netip.ParseAddr(u.Hostname())
	return u.Scheme == "https" || ip.IsLoopback() || u.Hostname() == "localhost"
}

// hooksOf returns the hooks of the target that args start with, or with none all.
func (c Commands) hooksOf(ctx context.Context, args []string) ([]ua.Hook, error) {
	hooks, err := c.Agent.Hooks()
	if err != nil || len(args) == 0 {
		return hooks, err
	}
	t, err := c.Agent.Target(ctx, args[0])
	return slices.DeleteFunc(hooks, func(h ua.Hook) bool { return h.Head != t.ID }), err
}

func (c Commands) listHooks(ctx context.Context, args []string) error {
	hooks, err := c.hooksOf(ctx, args)
	if err != nil {
		return err
	}
	var results []hookResult
	for _, h := range hooks {
		results = append(results, showHook(h))
	}
	c.NoteIfNone(len(results), "No webhooks; `ums hook add NAME` makes one.")
	return cli.Table(c.Shell, results, "TARGET LABEL CREATED STATE", func(h hookResult) []string {
		state := "active"
		if h.Void {
			state = "void"
		}
		return []string{h.Target, string(h.Label), cli.Time(h.Created), state}
	})
}

func (c Commands) removeHook(ctx context.Context, args []string) error {
	hooks, err := c.hooksOf(ctx, args)
	labelled := len(args) > 1
	if !labelled && errors.Is(err, wire.NotFound) {
		labelled = true
		hooks, err = c.hooksOf(ctx, nil)
	}
	if err != nil {
		return err
	}
	hooks = slices.DeleteFunc(hooks, func(h ua.Hook) bool { return labelled && !strings.EqualFold(string(h.Label), args[len(args)-1]) })
	if len(hooks) == 0 {
		return fmt.Errorf("you have no hook %.80q; `ums hook ls` lists yours", strings.Join(args, " "))
	}
	// Two devices may each have added one under the same label, and then both go.
	if slices.ContainsFunc(hooks, func(h ua.Hook) bool { return h.Head != hooks[0].Head || h.Label != hooks[0].Label }) {
		return cli.Usagef("%.80q fits %d hooks; give both the target and the label, as `ums hook ls` shows them", args[0], len(hooks))
	}
	for _, h := range hooks {
		if err := c.Agent.RemoveHook(ctx, h); err != nil {
			return err
		}
	}
	result := showHook(hooks[0])
	result.Removed = true
	return cli.Print(c.Shell, result, fmt.Sprintf("removed the hook %s of %s", result.Label, result.Target))
}
