package mail

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/ums/internal/client"
	"example.org/ums/ua"
	"example.org/ums/ua/letter"
	"example.org/ums/ua/letter/save"
)

// maxJSONText bounds the text in the JSON of one message.
const maxJSONText = 8 << 20

// Read returns `ums read`.
func (c Commands) Read() *cobra.Command {
	var raw bool
	var save string
	command := &cobra.Command{
		Use:   "read ID",
		Short: "Show a message",
		Long: `Shows a message and marks it seen. "From" is who signed it, whatever its own header says; internet
and imported mail is "unsigned", and may be from anyone. A large
message is fetched now; if that is interrupted, the next read goes on where it stopped. Saving
never overwrites a file.`,
		Example:     "  ums read 3fq2\n  ums read 3fq2 --save ~/Downloads\n  ums read 3fq2 --raw > message.eml",
		Args:        cli.Args(1, 1),
		Annotations: client.Unhurried,
		RunE: c.WithAgent(func(ctx context.Context, args []string) error {
			if raw && (save != "" || c.JSON) {
				return cli.Usagef("--raw writes the message's own bytes, so it cannot go with --save or --json")
			}
			ids, err := c.Find(ctx, args[0])
			if err != nil {
				return err
			}
			m, err := c.Agent.Message(ids[0])
			if err != nil {
				return err
			}
			if raw {
				err = c.readRaw(ctx, m)
			} else {
				err = (&reading{Client: c.Client, message: m, saveIn: save}).show(ctx)
			}
			if err != nil || m.Has(ua.Seen) {
				return err
			}
			if err := c.Agent.SetFlag(ua.Seen, true, m.ID); err != nil {
				return err
			}
			return c.Share(ctx)
		}),
	}
	command.Flags().BoolVar(&raw, "raw", false, "write the body's exact bytes")
	command.Flags().StringVar(&save, "save", "", "save the attachments in this `directory`")
	return command
}

func (c Commands) readRaw(ctx context.Context, m ua.Message) error {
	body, err := c.Agent.Body(ctx, m.ID)
	if err != nil {
		return err
	}
	if cli.IsTerminal(c.Out) {
		body = cli.Page(body)
	}
	_, err = io.Copy(c.Out, body)
	return err
}

// reading is one message being shown.
type reading struct {
	*client.Client
	message ua.Message
	saveIn  string

	header      letter.Header
	text        strings.Builder // gathered for JSON only
	truncated   bool
	attachments []attachmentResult
}

type attachmentResult struct {
	Name string `json:"name"`
	Type string `json:"type"`
	Size int64  `json:"size"`
	Path string `json:"path,omitempty"`
}

func (r *reading) show(ctx context.Context) error {
	if err := r.Agent.Read(ctx, r.message.ID, letter.Visitor{Header: r.showHeader, Text: r.showText, Attachment: r.takeAttachment}); err != nil {
		return err
	}
	var lines []string
	for _, a := range r.attachments {
		line := fmt.Sprintf("Attachment: %s (%s)", a.Name, cli.Bytes(a.Size))
		if a.Path != "" {
			line += ", saved as " + a.Path
		}
		lines = append(lines, line)
	}
	if len(lines) > 0 {
		lines = slices.Insert(lines, 0, "")
	} else if r.saveIn != "" {
		r.Notef("It has no attachments to save.")
	}
	result := struct {
		messageResult
		Parent      string             `json:"parent,omitempty"`
		Cc          []string           `json:"cc,omitempty"`
		Truncated   bool               `json:"truncated,omitempty"`
		Attachments []attachmentResult `json:"attachments"`
	}{showMessage(r.message), r.parent(), names(r.header.Cc), r.truncated, append([]attachmentResult{}, r.attachments...)}
	result.Text, result.To = r.text.String(), r.recipients()
	return cli.Print(r.Shell, result, lines...)
}

// parent returns the ID of the message that this one answers, if the user has it.
func (r *reading) parent() string {
	if identifier := r.header.Parent(); identifier != "" {
		if id, err := r.Agent.FindMessageID(identifier, string(r.message.Folder)); err == nil {
			return id.String()
		}
	}
	return ""
}

func names(mailboxes []letter.Mailbox) []string {
	var all []string
	for _, mailbox := range mailboxes {
		if mailbox.Address != "" && strings.ContainsAny(mailbox.Name, ",<") {
			mailbox.Name = `"` + mailbox.Name + `"`
		}
		all = append(all, mailbox.String())
	}
	return all
}

// recipients are those of the header and, in the sender's copy, the blind ones.
func (r *reading) recipients() []string {
	all := names(r.header.To)
	for _, to := range r.message.To {
		if !slices.ContainsFunc(slices.Concat(r.header.To, r.header.Cc), func(m letter.Mailbox) bool { return strings.EqualFold(m.Address, to) }) {
			all = append(all, to+" (unseen by others)")
		}
	}
	return all
}

func (r *reading) showHeader(header letter.Header) error {
	if r.header = header; r.JSON {
		return nil
	}
	m := r.message
	var lines []string
	add := func(name, value string) {
		if value != "" {
			lines = append(lines, fmt.Sprintf("%-9s%s", name+":", value))
		}
	}
	from := string(m.From)
	if m.Trust == ua.Unsigned {
		from = cmp.Or(strings.Join(names(header.From), ", "), "nobody")
	}
	add("From", fmt.Sprintf("%s (%s)", from, m.Trust))
	if m.Trust != ua.Unsigned && slices.ContainsFunc(header.From, func(claimed letter.Mailbox) bool { return !m.MayBeFrom(claimed.Address) }) {
		add("Claims", "to be from "+strings.Join(names(header.From), ", ")+", who did not sign it")
	}
	add("As", string(m.As))
	add("Via", passedOnBy(m))
	add("Alias", string(m.Alias))
	add("To", strings.Join(r.recipients(), ", "))
	add("Cc", strings.Join(names(header.Cc), ", "))
	add("Date", cli.Time(m.Date))
	add("Subject", cmp.Or(header.Subject, m.Subject))
	add("Answers", fmt.Sprintf("%.10s", r.parent()))
	if m.Trust == ua.KeyChanged {
		add("Warning", fmt.Sprintf("signed with a key other than the one you know; ask them, then `ums contact trust %s`", m.From))
	}
	if m.Trust == ua.Superseded {
		add("Warning", fmt.Sprintf("signed with a key that %s has replaced, and that someone else may have", m.From))
	}
	return cli.Print(r.Shell, header, append(lines, "")...)
}

func (r *reading) showText(text io.Reader) error {
	if !r.JSON {
		return client.CopyLines(r.Out, cli.Page(text))
	}
	if r.text.Len() > 0 && !strings.HasSuffix(r.text.String(), "\n") {
		r.text.WriteByte('\n')
	}
	if _, err := io.Copy(&r.text, io.LimitReader(text, int64(maxJSONText-r.text.Len()))); err != nil {
		return err
	}
	rest, err := io.Copy(io.Discard, text)
	r.truncated = r.truncated || rest > 0
	return err
}

func (r *reading) takeAttachment(name, mediaType string, content io.Reader) (err error) {
	var seen client.Tally
	a := attachmentResult{Name: name, Type: mediaType}
	if r.saveIn != "" {
		a.Path, err = save.File(r.saveIn, name, io.TeeReader(content, &seen))
	} else {
		_, err = io.Copy(&seen, content)
	}
	a.Size = seen.Size
	r.attachments = append(r.attachments, a)
	return err
}
