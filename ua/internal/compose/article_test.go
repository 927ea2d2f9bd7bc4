package compose_test

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

// tardy fails a submission to a target while it has room to put it off.
type tardy struct {
	wire.Line
	to     target.ID
	putOff chan func() error
}

func (l tardy) Request(ctx context.Context, op string, body []byte) ([]byte, error) {
	if op == wire.Submit.Name && bytes.Contains(body, l.to[:]) {
		select {
		case l.putOff <- func() error { return check.Err(l.Line.Request(context.WithoutCancel(ctx), op, body)) }:
			return nil, errors.New("timeout")
		default:
		}
	}
	return l.Line.Request(ctx, op, body)
}

// The agent takes a try that its poster has given up, and cannot show it, as the group's
// home is out of reach.
func TestAnArticleThatIsQueuedUnbeknownIsNotPostedTwice(t *testing.T) {
	for name, c := range map[string]struct {
		late  bool
		lines int
	}{"before the second try": {false, 1}, "after it": {true, 1}, "after it, and large": {true, 20_000}} {
		t.Run(name, func(t *testing.T) {
			w := uatest.NewWorld(t)
			a := w.Alice
			check.Must(w.Bob.NewTarget(target.Group, "ops", ua.TargetOptions{}))(t)
			invite := check.Must(w.Bob.Invite(w.Bob.Ctx, "ops", target.Rights{}))(t)
			check.Must(a.Accept(a.Ctx, invite, ""))(t)
			a.Deliver("First", "ops")
			a.MustSync()
			article := "From: alice@a.example\nNewsgroups: ums.ops\nSubject: Once\nMessage-ID: <1@a.example>\n\n" + strings.Repeat("Text.\n", c.lines)
			post := func() error { return check.Err(a.PostArticle(a.Ctx, strings.NewReader(article))) }

			w.Peering.Cut()
			putOff := make(chan func() error, 1)
			reopenOn(t, w, func(line wire.Line) wire.Line { return tardy{line, invite.Target, putOff} })
			check.Is(t, "the first try", post(), ua.ErrOffline)
			first := <-putOff
			putOff <- nil
			steps := []func() error{first, post}
			if c.late {
				steps = []func() error{post, first}
			}
			check.OK(t, errors.Join(steps[0](), steps[1]()))

			w.Peering.Heal()
			check.Eventually(t, "the queue is empty", func() bool {
				tatest.Operate(w.A, wire.Retry, "")
				return len(tatest.Operate(w.A, wire.Queue, nil)) == 0
			})
			check.OK(t, post())
			w.Bob.Has("ops", "First", "Once")
			a.Has("ops", "First", "Once")
		})
	}
}
