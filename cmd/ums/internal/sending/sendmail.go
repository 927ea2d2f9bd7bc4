package sending

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/gateways/sendmail"
	"example.org/ums/ta/wire"
)

// Sendmail returns `ums sendmail`.
func (c Commands) Sendmail() *cobra.Command {
	var v sendmail.Invocation
	var mode string
	var options []string
	command := &cobra.Command{
		Use:   "sendmail [ADDRESS...]",
		Short: "Send mail for cron, mutt, git and other programs",
		Long: `Sends the message on standard input, as /usr/sbin/sendmail does. A link to ums that is named
sendmail runs this command, with the profile in $UMS_PROFILE or the usual place.

A bare name is at your domain, and root is the postmaster unless there is such an address.
A sender who is not you, in -f or in the From header, is
replaced by your address under the same name. If a recipient is known to be wrong, nothing is sent.
It prints nothing, unless your server is out of reach and the mail waits in this device's outbox.

-oi is -i, and -r is -f. These are accepted and ignored: -bm, any other -o, -A, -B, -C, -G, -L, -m,
-N, -n, -O, -R, -U, -V, -v and -X. There is no other mode, such as -bs, -bp or -q.`,
		Example: `  ums sendmail -t -i < message.eml
  df -h | ums sendmail -F "Disk watch" bob@b.example
  git config sendemail.sendmailCmd "ums sendmail"
  sudo ln -s "$(command -v ums)" /usr/sbin/sendmail`,
		PreRunE: func(*cobra.Command, []string) error { return checkMode(mode) },
		RunE: c.WithAgent(func(ctx context.Context, to []string) error {
			v.To, v.KeepDots = to, v.KeepDots || slices.Contains(options, "i")
			return c.sendmail(ctx, v)
		}),
	}
	flags := command.Flags()
	flags.BoolVarP(&v.Extract, "read-recipients", "t", false, "also send to those in the To, Cc and Bcc headers")
	flags.BoolVarP(&v.KeepDots, "ignore-dots", "i", false, "do not end the message at a line of one dot")
	flags.StringVarP(&v.From, "from", "f", "", "the sender's `address`")
	flags.StringVarP(&v.FullName, "full-name", "F", "", "the sender's `name`, if the header gives none")

	hidden := pflag.NewFlagSet("", pflag.ContinueOnError)
	hidden.StringVarP(&v.From, "r", "r", "", "")
	hidden.StringVarP(&mode, "b", "b", "m", "")
	hidden.StringArrayVarP(&options, "o", "o", nil, "")
	hidden.BoolFuncP("q", "q", "", func(string) error { return errors.New("`ums sync` sends what is in the outbox") })
	for letter := range strings.SplitSeq("A B C L N O R V X", " ") {
		hidden.StringP(letter, letter, "", "")
	}
	for letter := range strings.SplitSeq("G m n U v", " ") {
		hidden.BoolP(letter, letter, false, "")
	}
	hidden.VisitAll(func(flag *pflag.Flag) { flag.Hidden = true })
	flags.AddFlagSet(hidden)
	return command
}

func checkMode(mode string) error {
	if mode == "m" {
		return nil
	}
	const smtp = "for SMTP, run `ums bridge`"
	instead := map[string]string{"s": smtp, "d": smtp, "D": smtp, "p": "`ums outbox` lists what is on its way"}
	return cli.Usagef("there is no mode -b%.10s; %s", mode, cmp.Or(instead[mode], "this only sends the message on standard input"))
}

func (c Commands) sendmail(ctx context.Context, v sendmail.Invocation) error {
	input, err := c.MessageInput()
	if err != nil {
		return err
	}
	submission, err := v.Prepare(ctx, c.Agent, input)
	if errors.Is(err, sendmail.ErrNoRecipient) {
		return cli.Usagef("%w", err)
	} else if err != nil {
		return err
	}
	sent, err := c.Agent.Submit(ctx, submission)
	if err != nil {
		return err
	}
	if sent = c.SendOn(ctx, sent); c.JSON {
		return errors.Join(c.ShowOutgoing(sent), sent.Err())
	}
	if sent.Status() == wire.Local {
		c.Warn(errors.New("the mail is only in this device's outbox so far; it goes out with the next `ums sync` or sendmail"))
	}
	return sent.Err()
}
