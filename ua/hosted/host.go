package hosted

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
	"example.org/ums/ua/internal/commons"
)

// Config is what a host needs. Only Hatch, Copies, Log and Clock may be left out.
type Config struct {
	// Dir is the server's data directory.
	Dir      string
	Operator wire.Caller
	// Dial connects a device to the server in this process.
	Dial func(keys.Public) (wire.Line, error)
	// Hatch lets accounts read shared targets together, and leave their own mail with the
	// agent. Without it each reads alone and keeps all. A cache that has had it needs it to read that mail.
	Hatch wire.Hatch
	// Copies is set on the leader of a cluster, and keeps Dir the same on the other nodes.
	Copies kv.Copies
	Log    *slog.Logger
	Clock  func() time.Time
}

// Host opens hosted accounts for the gateways. It is safe for concurrent use.
type Host struct {
	config  Config
	commons *commons.Commons // nil without a hatch

	ctx  context.Context // ends at Close
	stop context.CancelFunc
	work sync.WaitGroup // one goroutine for each stay

	mu    sync.Mutex // guards stays, and the guests of each
	stays map[keys.Name]*stay
}

var errClosed = wire.Unavailable.Errorf("the server is stopping")

// New returns a host with no account open.
func New(config Config) *Host {
	config.Log = cmp.Or(config.Log, slog.New(slog.DiscardHandler))
	if config.Clock == nil {
		config.Clock = time.Now
	}
	h := &Host{config: config, stays: map[keys.Name]*stay{}}
	if config.Hatch != nil {
		h.commons = commons.New(config.Hatch, config.Clock, func(err error) { config.Log.Warn("trouble in hosted accounts", "error", err) })
	}
	h.ctx, h.stop = context.WithCancel(context.Background())
	if waiting, err := Waiting(config.Dir); len(waiting) > 0 || err != nil {
		config.Log.Warn("mail waits for its senders' next logins", "users", waiting, "error", err)
	}
	return h
}

// Close revokes every login and closes every account. Call it after the gateways
// have closed, and before the server does.
func (h *Host) Close() error {
	h.mu.Lock()
	h.stop()
	h.mu.Unlock()
	h.work.Wait()
	return nil
}

// Open returns the accounts whose keys are in memory, in order.
func (h *Host) Open() []keys.Name {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Sorted(maps.Keys(h.stays))
}

// Login opens an account by its name, alone or at any of the server's domains.
// All of its logins share one agent. An unknown name gets [ua.ErrLogin] after the
// same requests and cryptography as a wrong password.
func (h *Host) Login(ctx context.Context, login, password string) (*ua.Login, error) {
	return h.login(ctx, login, password, &guest{})
}

// Chat is a host as a gateway sees it that needs conversations, and no folders.
type Chat struct{ *Host }

// Login is [Host.Login]. While an account has only such logins, its folders lack the
// latest posts of rooms here, and so does all that goes by folders: searching, counting
// what is unread, and finding a message to flag or forward.
func (c Chat) Login(ctx context.Context, login, password string) (*ua.Login, error) {
	return c.login(ctx, login, password, &guest{chat: true})
}

func (h *Host) login(ctx context.Context, login, password string, g *guest) (*ua.Login, error) {
	name, err := h.account(ctx, login)
	if err != nil {
		return nil, err
	}
	vault, err := wire.Hosted.Call(ctx, h.config.Operator, name)
	if err != nil && !errors.Is(err, wire.NotFound) {
		return nil, err
	}
	own, seal, ok := unlock(vault, name, keys.Password(password))
	if !ok {
		return nil, ua.ErrLogin
	}
	g.seal, g.revoked = seal, make(chan struct{})
	s, err := h.enter(ctx, name, own, g)
	if err != nil {
		return nil, err
	}
	leave := func() { s.leave(g) }
	select {
	case <-s.ready:
		err = s.failure
	case <-ctx.Done():
		err = ctx.Err()
	}
	if wire.IsDisabled(err) {
		err = ua.ErrDisabled
	}
	if err != nil {
		leave()
		return nil, err
	}
	if s.suit() && !g.chat {
		s.agent.Refresh(ctx)
	}
	return &ua.Login{Agent: s.agent, AppPasswords: passwords{s, own, seal}, Revoked: g.revoked, Close: leave}, nil
}

// account returns the name that a login stands for, or if none, one that nobody has.
func (h *Host) account(ctx context.Context, login string) (keys.Name, error) {
	local, host, qualified := strings.Cut(login, "@")
	name, err := keys.ParseName(local)
	if err != nil {
		name = wire.GatewayName
	}
	if !qualified {
		return name, nil
	}
	domains, err := wire.Domains.Call(ctx, h.config.Operator, wire.Nothing{})
	if domain, _ := keys.ParseDomain(host); !slices.Contains(domains, domain) {
		name = wire.GatewayName
	}
	return name, err
}

// enter adds a guest to the account's stay. If that is ending, it waits, since
// only one agent can hold the cache, and begins another.
func (h *Host) enter(ctx context.Context, name keys.Name, own secrets, g *guest) (*stay, error) {
	for {
		s, entered := h.tryEnter(name, own, g)
		switch {
		case entered:
			return s, nil
		case s == nil:
			return nil, errClosed
		}
		select {
		case <-s.over:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (h *Host) tryEnter(name keys.Name, own secrets, g *guest) (_ *stay, entered bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.ctx.Err() != nil {
		return nil, false
	}
	s := h.stays[name]
	if s == nil {
		s = newStay(h, name)
		h.stays[name] = s
		h.work.Go(func() { s.run(own) })
	}
	if !s.ending {
		s.guests[g] = true
	}
	return s, !s.ending
}
