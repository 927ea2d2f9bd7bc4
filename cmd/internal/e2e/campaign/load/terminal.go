package load

import (
	"encoding/json"
	"errors"
	"io"
	"strings"

	"example.org/ums/cmd/internal/e2e/campaign/ledger"
	"example.org/ums/cmd/internal/e2e/campaign/topology"
	"example.org/ums/cmd/internal/e2e/rig"
)

// record reads what `ums send --json` says of a message.
func record(m *ledger.Message, answers *json.Decoder) error {
	var answer rig.Sending
	if err := answers.Decode(&answer); err != nil {
		return err
	}
	switch answer.Status {
	case "failed":
		m.Record(ledger.Failed)
		return errors.New(answer.Reason)
	case "local":
		m.Record(ledger.Local)
	default:
		m.Record(ledger.Confirmed)
	}
	return nil
}

// commands runs `ums send` for each message, with some further flags.
type commands struct {
	user  *topology.User
	flags []string
}

func (c commands) send(batch []*ledger.Message) error {
	m, input := batch[0], ""
	args := append([]string{"send", m.To, "--json"}, c.flags...)
	if m.Size > ledger.Width {
		input, args = m.Mail("To", m.To), append(args, "--raw")
	} else {
		args = append(args, "-s", m.Mark.String(), "-m", m.Text())
	}
	return c.user.Ums.Stream(input, func(output io.Reader) error { return record(m, json.NewDecoder(output)) }, args...)
}

func (commands) Close() error { return nil }

// lines is one `ums send --lines`, which answers in the order of its input.
type lines struct {
	*topology.Command
	answers *json.Decoder
}

func openLines(u *topology.User, target string) (session, error) {
	command, err := u.Ums.Start("send", target, "--lines", "--json")
	if err != nil {
		return nil, err
	}
	return lines{command, json.NewDecoder(command.Stdout)}, nil
}

func (l lines) send(batch []*ledger.Message) error {
	var texts strings.Builder
	for _, m := range batch {
		texts.WriteString(m.Text() + "\n")
	}
	// A batch fits in the pipe, so this does not wait for answers to be read.
	_, err := io.WriteString(l.Stdin, texts.String())
	for _, m := range batch {
		if trouble := record(m, l.answers); err == nil {
			err = trouble
		}
	}
	return err
}

func (l lines) Close() error { return l.Wait() }
