package aliases

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/ums/internal/client"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
	"example.org/ums/ua/letter"
)

const (
	// maxOutput bounds what a converter writes, which is kept in memory until it has exited.
	maxOutput = 64 << 20
	// retryAfter is the pause before a message that met an outage is tried again.
	retryAfter = 30 * time.Second
)

// server passes on what comes for some aliases.
type server struct {
	*client.Client
	convert, raw, once bool
	limit              cli.Duration
	aliases            []keys.Address
	program            []string
	// resting has what has been tried, and until when it is left alone. The zero time is for good.
	resting map[ua.Errand]time.Time
}

func (c Commands) serve() *cobra.Command {
	s := &server{Client: c.Client, limit: cli.Duration(5 * time.Minute), resting: map[ua.Errand]time.Time{}}
	command := &cobra.Command{
		Use:   "serve ALIAS... [-- PROGRAM...]",
		Short: "Pass on every message for some aliases, as it comes",
		Long: `Runs as the service of some aliases, and passes on what waits for them and what comes.

PROGRAM is run for each message, with its text as standard input, and with $UMS_ID, $UMS_ALIAS,
$UMS_FROM, $UMS_TRUST and $UMS_SUBJECT. If it exits 0, the message goes on: unchanged or, with
--convert, with what the program wrote as its text. Otherwise it stays in "ums alias queue".`,
		Example: `  ums alias serve announce -- ./is-polite
  ums alias serve shout@b.example --convert -- tr a-z A-Z`,
		Args: cli.Args(1, -1),
	}
	command.RunE = c.Synced(func(ctx context.Context, names []string) error {
		if dash := command.ArgsLenAtDash(); dash >= 0 {
			names, s.program = names[:dash], names[dash:]
		}
		return s.start(ctx, names)
	})
	command.Flags().BoolVar(&s.convert, "convert", false, "send what the program writes in the place of the text")
	command.Flags().BoolVar(&s.raw, "raw", false, "the program reads, and with --convert writes, a whole RFC 5322 message")
	command.Flags().BoolVar(&s.once, "once", false, "deal with what waits now, and exit")
	command.Flags().Var(&s.limit, "limit", "how long the program may take over one message")
	return command
}

func (s *server) start(ctx context.Context, names []string) error {
	if len(names) == 0 || len(s.program) == 0 && (s.convert || s.raw) {
		return cli.Usagef("give the aliases, and then for --convert or --raw a program, after --")
	}
	if len(s.program) > 0 {
		if _, err := exec.LookPath(s.program[0]); err != nil {
			return err
		}
	}
	for _, name := range names {
		address, err := s.Agent.AliasAddress(name)
		if err != nil {
			return err
		}
		if _, err := s.Agent.ResolveAlias(ctx, address); errors.Is(err, wire.NotFound) {
			return err
		}
		s.aliases = append(s.aliases, address)
	}
	if s.once {
		return s.round(ctx)
	}
	return s.WhileRunning(ctx, func(ctx context.Context) error {
		s.Notef("ready")
		for ctx.Err() == nil {
			changed := s.Agent.Changed()
			if err := s.round(ctx); err != nil && ctx.Err() == nil {
				return err
			}
			select {
			case <-changed:
			case <-time.After(retryAfter):
			case <-ctx.Done():
			}
		}
		return nil
	})
}

// round tries each message that waits. What goes wrong with one holds up no other.
func (s *server) round(ctx context.Context) error {
	errands, err := s.Agent.Errands()
	if err != nil {
		return err
	}
	for _, e := range errands {
		if until, tried := s.resting[e]; !slices.Contains(s.aliases, e.Alias) || tried && (until.IsZero() || time.Now().Before(until)) {
			continue
		}
		sent, err := s.handle(ctx, e)
		if err == nil && sent.ReachedNobody() {
			err = sent.Err()
		}
		if delete(s.resting, e); ctx.Err() != nil {
			return ctx.Err()
		} else if err == nil {
			if err := errors.Join(s.ShowOutgoing(sent), s.Share(ctx)); err != nil {
				return err
			}
			continue
		}
		s.Warn(fmt.Errorf("%.10s stays in the queue: %w", e.Message, err))
		if s.resting[e] = time.Now().Add(retryAfter); wire.Final(err) {
			s.resting[e] = time.Time{}
		}
	}
	return nil
}

func (s *server) handle(ctx context.Context, e ua.Errand) (ua.Outgoing, error) {
	if len(s.program) == 0 {
		return s.Agent.Pass(ctx, e, nil)
	}
	output, err := s.run(ctx, e)
	switch {
	case err != nil:
		return ua.Outgoing{}, err
	case !s.convert:
		return s.Agent.Pass(ctx, e, nil)
	case output.Len() == 0:
		return ua.Outgoing{}, wire.Invalid.Errorf("%s wrote nothing", s.program[0])
	case s.raw:
		return s.Agent.Pass(ctx, e, &ua.Conversion{Body: output, Raw: true})
	}
	return s.Agent.Pass(ctx, e, &ua.Conversion{Body: cli.Text(output)})
}

// bounded is a buffer that takes no more than maxOutput.
type bounded struct{ buffer bytes.Buffer }

func (b *bounded) Write(p []byte) (int, error) {
	if b.buffer.Len()+len(p) > maxOutput {
		return 0, fmt.Errorf("it wrote over %s", cli.Bytes(maxOutput))
	}
	return b.buffer.Write(p)
}

// run shows a message to the program, and returns what that wrote if it agrees.
func (s *server) run(ctx context.Context, e ua.Errand) (*bytes.Buffer, error) {
	m, err := s.Agent.Message(e.Message)
	if err != nil {
		return nil, err
	}
	body, err := s.Agent.Body(ctx, m.ID) // Fetched first, so that an outage is not taken for a refusal.
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Duration(s.limit))
	defer cancel()
	if !s.raw {
		text, w := io.Pipe()
		defer text.Close()
		go func() {
			w.CloseWithError(s.Agent.Read(ctx, m.ID, letter.Visitor{Text: func(piece io.Reader) error { return client.CopyLines(w, piece) }}))
		}()
		body = text
	}
	var output bounded
	program := exec.CommandContext(ctx, s.program[0], s.program[1:]...)
	program.Stdin, program.Stderr, program.WaitDelay = body, s.Err, time.Minute
	if s.convert {
		program.Stdout = &output
	}
	program.Env = append(os.Environ(), "UMS_ID="+m.ID.String(), "UMS_ALIAS="+string(e.Alias), "UMS_FROM="+cli.Line(string(m.From)),
		"UMS_TRUST="+string(m.Trust), "UMS_SUBJECT="+cli.Line(m.Subject))
	if err := program.Run(); err != nil {
		return nil, wire.Denied.Errorf("%s did not let it through: %v", s.program[0], err)
	}
	return &output.buffer, nil
}
