package sending

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/ums/internal/client"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/letter"
)

// composing has the flags that send, reply and forward share.
type composing struct {
	command  *cobra.Command
	cc, bcc  []string
	subject  string
	text     string
	attached []string
	strategy tism.Routine
	waiting  client.Waiting
}

func (f *composing) addFlags(command *cobra.Command) {
	f.command = command
	flags := command.Flags()
	flags.StringArrayVar(&f.cc, "cc", nil, "also send it to `TO`")
	flags.StringArrayVar(&f.bcc, "bcc", nil, "also send it to `TO`, unseen by the others")
	flags.StringVarP(&f.subject, "subject", "s", "", "the subject's `text`")
	flags.StringVarP(&f.text, "message", "m", "", "the message's `text`")
	flags.StringArrayVarP(&f.attached, "attach", "a", nil, "attach a `file`")
	f.waiting.AddFlags(command)
}

func (f *composing) hasText() bool { return f.command.Flags().Changed("message") }

// draft returns all but the text, unless that was given as a flag. It refuses
// at once what would only be found too large after a long time.
func (f *composing) draft(to []string) (ua.Draft, error) {
	draft := ua.Draft{To: to, Cc: f.cc, Bcc: f.bcc, Subject: f.subject}
	if f.hasText() {
		draft.Text = strings.NewReader(f.text)
	}
	var size int64
	for _, path := range f.attached {
		attachment, err := letter.File(path)
		if err != nil {
			return draft, err
		}
		if info, err := os.Stat(path); err == nil {
			size += info.Size()
		}
		draft.Attachments = append(draft.Attachments, attachment)
	}
	// Base64 makes a line of 78 bytes out of each 57.
	if size/57*78 > tism.MaxSize {
		return draft, fmt.Errorf("the attachments come to %s: %w", cli.Bytes(size), tism.ErrTooLarge)
	}
	return draft, nil
}

// withText gives send a draft with its text: the flag's, standard input, or what
// the user makes of start in their editor.
func (c Commands) withText(ctx context.Context, draft ua.Draft, start func(io.Writer) error, send func(ua.Draft) error) (err error) {
	switch {
	case draft.Text != nil:
		return send(draft)
	case !cli.IsTerminal(os.Stdin):
		if draft.Text, err = c.MessageInput(); err != nil {
			return err
		}
		draft.Text = io.TeeReader(cli.Text(draft.Text), &utf8Check{Client: c.Client, validator: transform.NewWriter(io.Discard, encoding.UTF8Validator)})
		return send(draft)
	}
	path, err := c.edit(ctx, start)
	if err != nil {
		return err
	}
	file, err := os.Open(path)
	if err == nil {
		draft.Text = file
		err = errors.Join(send(draft), file.Close())
	}
	if err != nil {
		return cli.Advise(err, "what you wrote is kept in "+path)
	}
	return os.Remove(path)
}

// utf8Check warns once if what passes it is not UTF-8.
type utf8Check struct {
	*client.Client
	validator io.Writer
}

func (u *utf8Check) Write(p []byte) (int, error) {
	if _, err := u.validator.Write(p); err != nil {
		u.validator = io.Discard
		u.Warn(errors.New("the text is not UTF-8, so some of its letters will not show; save it as UTF-8"))
	}
	return len(p), nil
}

// edit returns the path of what the user wrote. That is in the profile, where
// nobody else can read it.
func (c Commands) edit(ctx context.Context, start func(io.Writer) error) (string, error) {
	dir, err := c.Profile()
	if err != nil {
		return "", err
	}
	var before strings.Builder
	if err := start(&before); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(dir, "draft-*.txt")
	if err != nil {
		return "", err
	}
	path := file.Name()
	_, err = file.WriteString(before.String())
	if err = errors.Join(err, file.Close()); err == nil {
		err = c.runEditor(context.WithoutCancel(ctx), path)
	}
	after, _ := os.ReadFile(path) // If it is gone, nothing was written.
	if written := strings.TrimSpace(string(after)); written == "" || written == strings.TrimSpace(before.String()) {
		os.Remove(path)
		return "", cmp.Or(err, errors.New("nothing was written, so nothing was sent"))
	}
	if err != nil {
		return "", cli.Advise(err, "what you wrote is kept in "+path)
	}
	return path, nil
}

func (c Commands) runEditor(ctx context.Context, path string) error {
	editor := client.Editor(ctx, path)
	editor.Stdin, editor.Stdout, editor.Stderr = os.Stdin, c.Err, c.Err
	if err := editor.Run(); err != nil {
		return fmt.Errorf("the editor failed (%w); set $EDITOR, or give the text with -m", err)
	}
	return nil
}
