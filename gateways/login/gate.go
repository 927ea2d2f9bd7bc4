// Package login checks app passwords for the gateways, and throttles guesses.
// All the gateways of a program share one [Gate].
//
// A password has 120 random bits, so the throttle is not what keeps it secret.
// It bounds the work and the log that a guesser can cause, and it always yields
// to the user: nothing is ever locked.
//
// Each wrong guess is logged as
//
//	level=WARN msg="login failed" from=192.0.2.7 user=alice
//
// and one that was turned away unchecked as msg="login throttled". The user is
// left out unless the name has logged in before, for people do type a password
// where the name belongs.
package login

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"time"

	"example.org/ums/gateways/door"
	"example.org/ums/ua"
)

// ErrThrottled says that a password was not even checked.
var ErrThrottled = errors.New("too many wrong passwords; try again in a minute")

const (
	// maxField bounds a name or a password, far above any real one.
	maxField = 512
	// refusalTime is how long every refusal takes, so that the time does not
	// tell an unknown name from a wrong password.
	refusalTime = 500 * time.Millisecond
)

// Accounts opens accounts. It gives [ua.ErrLogin] for an unknown name and for a
// wrong password. Any other error is logged, so it must quote neither.
type Accounts interface {
	Login(ctx context.Context, name, password string) (*ua.Login, error)
}

// Gate stands between clients and [Accounts]. It is safe for concurrent use.
type Gate struct {
	accounts Accounts
	log      *slog.Logger
	throttle *throttle
	turns    *turns
}

// NewGate returns a gate that has seen nobody yet.
func NewGate(accounts Accounts, log *slog.Logger) *Gate {
	return &Gate{accounts, log, newThrottle(), newTurns()}
}

// For returns a gate to other accounts, which counts guesses together with this one.
func (g *Gate) For(accounts Accounts) *Gate { return &Gate{accounts, g.log, g.throttle, g.turns} }

// Login opens an account for the client at from. The error is [ua.ErrLogin],
// [ErrThrottled], or a failure that may pass, whose words are not for the client.
func (g *Gate) Login(ctx context.Context, from net.Addr, name, password string) (*ua.Login, error) {
	try := g.throttle.attempt(from, name, password)
	turn, err := g.throttle.wait(ctx, try)
	if errors.Is(err, ErrThrottled) {
		g.report(ctx, slog.LevelWarn, "login throttled", from, try)
	}
	if err != nil {
		return nil, err
	}
	refusal := time.After(refusalTime)
	login, err := g.check(ctx, name, password)
	g.throttle.settle(turn, err)
	switch {
	case err == nil:
		door.LoggedIn(from, string(try.name))
		return login, nil
	case errors.Is(err, ua.ErrDisabled):
		g.report(ctx, slog.LevelInfo, "login to a disabled account", from, try)
		return nil, err
	case !errors.Is(err, ua.ErrLogin):
		g.report(ctx, slog.LevelError, "cannot check a login", from, try, slog.String("error", err.Error()))
		return nil, err
	case turn.repeat:
		// A phone with an old password is no reason to ban its neighbours.
		g.report(ctx, slog.LevelDebug, "same wrong login again", from, try)
	default:
		g.report(ctx, slog.LevelWarn, "login failed", from, try)
	}
	select {
	case <-refusal:
	case <-ctx.Done():
	}
	return nil, ua.ErrLogin
}

func (g *Gate) check(ctx context.Context, name, password string) (*ua.Login, error) {
	if len(name) > maxField || len(password) > maxField {
		return nil, ua.ErrLogin
	}
	return g.accounts.Login(ctx, name, password)
}

func (g *Gate) report(ctx context.Context, level slog.Level, event string, from net.Addr, try attempt, more ...slog.Attr) {
	tcp, _ := from.(*net.TCPAddr)
	attrs := []slog.Attr{slog.String("from", tcp.AddrPort().Addr().Unmap().WithZone("").String())}
	if g.throttle.isUser(try.name) {
		attrs = append(attrs, slog.String("user", string(try.name)))
	}
	g.log.LogAttrs(ctx, level, event, append(attrs, more...)...)
}
