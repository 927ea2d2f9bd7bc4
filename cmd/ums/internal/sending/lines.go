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

	"golang.org/x/sync/semaphore"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/ums/internal/client"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua"
)

const (
	// maxLine bounds one message of --lines.
	maxLine = 1 << 20
	// batchLines is how many go into the outbox together, unless they come to maxLine first.
	batchLines = 4 * wire.MaxItems
)

// sendLines sends together all the lines that are waiting, and waits for none.
// A signal while none is waiting is a clean stop.
func (c Commands) sendLines(ctx context.Context, to []string, subject string, strategy tism.Routine, w client.Waiting) error {
	defer collectSeldom()()
	lines, unread := newBacklog(), make(chan error, 1)
	go func() {
		defer close(lines.waiting)
		unread <- c.readLines(ctx, cli.Text(c.Stdin()), lines)
	}()
	var failure error
	report := func(sent []ua.Outgoing) { failure = cmp.Or(failure, c.ConcludeAll(ctx, w, sent)) }
	for first, ok := lines.take(); ok; first, ok = lines.take() {
		input := batches{lines: lines, last: []string{first}}
		_, err := client.Again(ctx, c.Client, func() (struct{}, error) {
			input.unsent = true
			return struct{}{}, c.Agent.WithStrategy(strategy).SendBurst(ctx, to, subject, &input, report)
		})
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return errors.Join(failure, err)
		}
	}
	return errors.Join(failure, <-unread)
}

// backlog has the lines that have been read ahead: a batch of short ones, or a few long ones.
type backlog struct {
	waiting chan string
	room    *semaphore.Weighted
}

func newBacklog() backlog {
	return backlog{make(chan string, batchLines), semaphore.NewWeighted(2 * maxLine)}
}

// put waits for room.
func (b backlog) put(line string) {
	_ = b.room.Acquire(context.Background(), int64(len(line))) // It fails only with its context.
	b.waiting <- line
}

// take waits for a line, and reports false after the last.
func (b backlog) take() (string, bool) {
	line, ok := <-b.waiting
	b.room.Release(int64(len(line)))
	return line, ok
}

// batches groups the lines that are waiting.
type batches struct {
	lines backlog
	// last is the latest batch. If it is unsent, the next begins with it.
	last   []string
	unsent bool
}

func (b *batches) Next() []string {
	if !b.unsent {
		b.last = nil
	}
	b.unsent = false
	size := 0
	for _, line := range b.last {
		size += len(line)
	}
	for b.More() && len(b.last) < batchLines && size < maxLine {
		line, _ := b.lines.take()
		b.last, size = append(b.last, line), size+len(line)
	}
	return b.last
}

func (b *batches) More() bool { return len(b.lines.waiting) > 0 }

// readLines passes on the lines that are not blank. One that a signal cuts
// short is no line.
func (c Commands) readLines(ctx context.Context, input io.Reader, lines backlog) error {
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
			lines.put(line)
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
