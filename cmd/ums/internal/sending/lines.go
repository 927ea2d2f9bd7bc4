package sending

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/ums/internal/client"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua"
)

// maxLine bounds one message of --lines.
const maxLine = 1 << 20

// sendLines sends together all the lines that are waiting, and waits for none.
// A signal while none is waiting is a clean stop.
func (c Commands) sendLines(ctx context.Context, to []string, subject string, strategy tism.Routine, w client.Waiting) error {
	lines, unread := make(chan string, wire.MaxItems), make(chan error, 1)
	go func() {
		defer close(lines)
		unread <- c.readLines(ctx, cli.Text(c.Stdin()), lines)
	}()
	var failure error
	for first := range lines {
		batch := []string{first}
		for size := len(first); len(lines) > 0 && len(batch) < wire.MaxItems && size < maxLine; size += len(batch[len(batch)-1]) {
			batch = append(batch, <-lines)
		}
		sent, err := client.Again(ctx, c.Client, func() ([]ua.Outgoing, error) {
			return c.Agent.WithStrategy(strategy).SendTexts(ctx, to, subject, batch...)
		})
		for _, outgoing := range sent {
			failure = cmp.Or(failure, c.Conclude(ctx, w)(outgoing, nil))
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return errors.Join(failure, err)
		}
	}
	return errors.Join(failure, <-unread)
}

// readLines passes on the lines that are not blank. One that a signal cuts
// short is no line.
func (c Commands) readLines(ctx context.Context, input io.Reader, lines chan<- string) error {
	scanner := bufio.NewScanner(input)
	scanner.Buffer(nil, maxLine)
	number, warned := 1, false
	for ; scanner.Scan() && ctx.Err() == nil; number++ {
		line := scanner.Text()
		if !utf8.ValidString(line) && !warned {
			c.Warn(fmt.Errorf("line %d is not UTF-8, so some of its letters will not show; save the text as UTF-8", number))
			warned = true
		}
		if strings.TrimSpace(line) != "" {
			lines <- line
		}
	}
	switch err := scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return fmt.Errorf("line %d is over %s, so it and the rest were not sent; send it without --lines", number, cli.Bytes(maxLine))
	case errors.Is(err, context.Canceled):
		return nil
	default:
		return err
	}
}
