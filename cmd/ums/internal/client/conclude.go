package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
)

// Waiting has the flags that say how long to follow a message.
type Waiting struct {
	wait    bool
	timeout cli.Duration
}

// AddFlags gives a command --wait and --timeout.
func (w *Waiting) AddFlags(command *cobra.Command) {
	command.Flags().BoolVar(&w.wait, "wait", false, "return only once it is delivered, and exit 1 if it fails")
	command.Flags().Var(&w.timeout, "timeout", "once it is sent, wait this long at most, then exit 1; delivery goes on")
}

type sendResult struct {
	ID         string           `json:"id"`
	Status     wire.Status      `json:"status"`
	Reason     string           `json:"reason,omitempty"`
	Deliveries []DeliveryResult `json:"deliveries"`
}

// DeliveryResult is the JSON of a message's way to one recipient.
type DeliveryResult struct {
	ID       string      `json:"id"`
	To       string      `json:"to"`
	Status   wire.Status `json:"status"`
	Reason   string      `json:"reason"`
	Subject  string      `json:"subject"`
	Date     time.Time   `json:"date"`
	Internet bool        `json:"internet,omitempty"`
}

// ShowDelivery returns a delivery as it is printed.
func ShowDelivery(d ua.Delivery) DeliveryResult {
	result := DeliveryResult{ID: d.Message.String(), To: d.To, Status: d.Status, Subject: d.Subject, Date: d.Since, Internet: d.Internet}
	if d.Reason != nil {
		result.Reason = d.Reason.Error()
	}
	return result
}

var errInterrupted = errors.New("interrupted")

// Conclude returns what takes the result of a sending: it waits if asked to,
// says where the message is, and fails if any delivery has.
func (c *Client) Conclude(ctx context.Context, w Waiting) func(ua.Outgoing, error) error {
	return func(sent ua.Outgoing, err error) error {
		if err != nil {
			return err
		}
		if sent = c.SendOn(ctx, sent); w.wait || w.timeout > 0 {
			sent, err = c.await(ctx, sent, time.Duration(w.timeout))
		}
		for i, d := range sent.Deliveries {
			if d.Status == wire.Local && ctx.Err() != nil {
				sent.Deliveries[i].Reason = errInterrupted
			}
		}
		return errors.Join(c.ShowOutgoing(sent), sent.Err(), err)
	}
}

// ConcludeAll is Conclude for each of some messages. It returns the first failure.
func (c *Client) ConcludeAll(ctx context.Context, w Waiting, sent []ua.Outgoing) (failure error) {
	if w.wait || w.timeout > 0 {
		limited, cancel := within(ctx, time.Duration(w.timeout))
		defer cancel()
		_ = c.Agent.Expect(limited, sent) // Waiting for each meets the same trouble, and tells of it.
	}
	for _, outgoing := range sent {
		failure = cmp.Or(failure, c.Conclude(ctx, w)(outgoing, nil))
	}
	return failure
}

// within sets no limit if the timeout is zero.
func within(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	if timeout > 0 {
		return context.WithTimeout(ctx, timeout)
	}
	return ctx, func() {}
}

func (c *Client) await(ctx context.Context, sent ua.Outgoing, timeout time.Duration) (ua.Outgoing, error) {
	ctx, cancel := within(ctx, timeout)
	defer cancel()
	sent, err := c.Agent.Await(ctx, sent)
	// The message is in the outbox, so its sender must not be told to repeat the command.
	for errors.Is(err, ua.ErrMoved) {
		if err = c.awaitRejoin(ctx); err != nil {
			break
		}
		sent, err = c.Agent.Await(ctx, sent)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("not delivered within %v", timeout)
	}
	if err != nil && ctx.Err() != nil {
		advice := "it is still on its way, as `ums outbox` shows"
		if sent.Status() == wire.Local {
			advice = "it is saved on this device, and `ums sync` goes on where this stopped"
		}
		err = cli.Advise(err, advice)
	}
	return sent, err
}

// Whereabouts has the words for a status, which a recipient follows.
var Whereabouts = map[wire.Status]string{
	wire.Local:     "local, in this device's outbox for",
	wire.Queued:    "queued at your server for",
	wire.Delivered: "delivered to",
	wire.Failed:    "failed for",
}

// ShowOutgoing says where a message is, for each recipient.
func (c *Client) ShowOutgoing(sent ua.Outgoing) error {
	result := sendResult{ID: sent.ID.String(), Status: sent.Status()}
	var lines []string
	for _, d := range sent.Deliveries {
		shown := ShowDelivery(d)
		result.Deliveries = append(result.Deliveries, shown)
		if d.Status == result.Status {
			result.Reason = cmp.Or(result.Reason, shown.Reason)
		}
		line := fmt.Sprintf("%s %s %s", Short(sent.ID), Whereabouts[d.Status], d.To)
		if d.Internet {
			line += ", as ordinary mail"
		}
		if d.Reason != nil && d.Status != wire.Failed {
			line += ": " + shown.Reason
		}
		lines = append(lines, line)
	}
	return cli.Print(c.Shell, result, lines...)
}
