package hosted

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/intake"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/office"
)

// Handover says who gets what a hosted account has. All of it must be set.
type Handover struct {
	// Dir is the server's data directory.
	Dir string
	To  keys.Name
	// Progress hears how far the copying of a folder has come.
	Progress func(folder string, done, total int64)
	// Failed hears of each message or target that is left out.
	Failed func(name string, why error)
}

// Handed is what a handover has come to.
type Handed struct {
	intake.Totals
	// Targets are those that changed hands in this run, by the leaver's names for them.
	Targets []string
}

// HandOver copies the account's mail to a folder of another user's that has its name, and
// then gives them its targets. It works on a disabled account. A run adds nothing that an
// earlier one did, wherever that stopped.
func (a *Account) HandOver(ctx context.Context, h Handover) (done Handed, _ error) {
	post, err := office.Open(ctx, a.operator, h.Dir)
	if err != nil {
		return done, err
	}
	importer, err := post.Importer(ctx, h.To)
	if err != nil {
		return done, err
	}
	importer.Failed = h.Failed
	if err := a.sendWaiting(ctx, h.Dir); err != nil {
		importer.Fail("the mail that waits to leave the account", err)
	}
	err = a.Act(ctx, h.Dir, a.byOperator, func(agent *ua.Agent) error {
		targets, err := agent.Targets()
		if err != nil {
			return err
		}
		copier := copier{agent, importer, string(a.name), targets, h.Progress}
		if err := cmp.Or(copier.copyAll(ctx), importer.Finish(ctx)); err != nil {
			return err
		}
		return agent.Bequeath(ctx, executor{a, post, h.To, importer, &done})
	})
	done.Totals = importer.Totals()
	return done, err
}

// sendWaiting sends on what a mail client was told had been taken, and is still only in the
// account's own cache.
func (a *Account) sendWaiting(ctx context.Context, dir string) error {
	if waiting, err := Waiting(dir); !slices.Contains(waiting, a.name) {
		return err
	}
	hosting, err := wire.Organisation.Call(ctx, a.operator, wire.Nothing{})
	if err != nil {
		return err
	} else if !hosting.Clustered {
		return a.sendFrom(ctx, cacheDir(dir, a.name))
	}
	// Only the leader's server may write to the cache of a cluster.
	return a.aside(dir, func(cache string) error {
		if err := device.CopyWaiting(cache, cacheDir(dir, a.name)); err != nil {
			return err
		}
		return a.sendFrom(ctx, cache)
	})
}

func (a *Account) sendFrom(ctx context.Context, cache string) error {
	agent, err := a.open(ctx, cache, a.byOperator)
	if err != nil {
		return err
	}
	defer agent.Close()
	if err := agent.Sync(ctx); err != nil {
		return err
	}
	unsent, err := agent.Unsent()
	if err == nil && len(unsent) == 0 {
		_, err = wire.SentOn.Call(ctx, a.operator, a.name)
		return err
	}
	for _, d := range unsent {
		if d.Reason != nil {
			err = d.Reason
		}
	}
	return cmp.Or(err, errors.New("it has yet to go"))
}

// copier reads one account's folders into an import.
type copier struct {
	agent    *ua.Agent
	importer *intake.Importer
	under    string
	targets  []ua.Target
	progress func(folder string, done, total int64)
}

func (c copier) copyAll(ctx context.Context) error {
	folders, err := c.agent.Folders()
	for i := 0; i < len(folders) && err == nil; i++ {
		err = c.copyFolder(ctx, folders[i])
	}
	return err
}

func (c copier) copyFolder(ctx context.Context, f ua.FolderInfo) error {
	view, err := c.agent.Look(f.ID, ua.Revision{})
	if err != nil {
		return err
	}
	into, copies := c.under+"/"+string(f.Name), view.Copies
	if slices.ContainsFunc(c.targets, func(t ua.Target) bool { return t.Name == string(f.Name) }) {
		// The posts of a room are not the leaver's mail. They stay with the room.
		copies = slices.DeleteFunc(copies, func(each ua.Copy) bool { return each.PostedIn() != "" })
	}
	if len(copies) == 0 && !f.Fixed {
		return c.importer.KeepFolder(ctx, into)
	}
	names, nth := make([]string, len(copies)), map[tism.ID]int{}
	for i, each := range copies {
		nth[each.Message]++
		names[i] = fmt.Sprintf("%s %d", each.Message, nth[each.Message])
	}
	present, err := c.importer.Skip(ctx, into, names)
	for i := 0; i < len(copies) && err == nil; i++ {
		if !present[i] {
			err = c.copyOne(ctx, copies[i], intake.Message{Name: fmt.Sprintf("%s, message %.10s", f.Name, copies[i].Message), Folder: into, Key: names[i]})
		}
		c.progress(string(f.Name), int64(i+1), int64(len(copies)))
	}
	return err
}

func (c copier) copyOne(ctx context.Context, original ua.Copy, m intake.Message) error {
	mail, err := c.agent.Mail(ctx, original.Message)
	if err == nil {
		for _, flag := range original.Flags {
			m.Flags = append(m.Flags, string(flag))
		}
		m.Mail, m.Size, m.Received = mail, mail.Size(), original.Received
		if err = c.importer.Add(ctx, m); !errors.Is(err, intake.ErrUnreadable) {
			return err
		}
	}
	if ctx.Err() != nil || errors.Is(err, ua.ErrOffline) {
		return err
	}
	c.importer.Fail(m.Name, err)
	return nil
}

// executor is a [ua.Executor].
type executor struct {
	account  *Account
	post     *office.Office
	heir     keys.Name
	importer *intake.Importer
	handed   *Handed
}

func (e executor) Done(name string, failure error) {
	if failure != nil {
		e.importer.Fail("the target "+name, failure)
	} else {
		e.handed.Targets = append(e.handed.Targets, name)
	}
}

func (e executor) Move(ctx context.Context, ids []target.ID) ([]target.Charter, error) {
	return wire.Bequeath.Call(ctx, e.account.operator, wire.Bequest{From: e.account.name, To: e.heir, Targets: ids})
}

func (e executor) Tell(ctx context.Context, bodies [][]byte) error {
	return e.post.Bequeath(ctx, e.heir, bodies)
}

// byOperator is a [Dialer] whose line goes through the operator's, and so also reaches an
// account that is disabled. No news comes over it.
func (a *Account) byOperator(_ context.Context, device keys.Signer) (wire.Line, error) {
	return proxy{a.operator, device.Public()}, nil
}

type proxy struct {
	operator wire.Caller
	device   keys.Public
}

func (p proxy) Request(ctx context.Context, op string, body []byte) ([]byte, error) {
	return wire.ActAs.Call(ctx, p.operator, wire.DeviceRequest{Device: p.device, Op: op, Request: body})
}

func (proxy) Wakes() (<-chan struct{}, error) { return nil, nil }
func (proxy) Done() <-chan struct{}           { return nil }
func (proxy) Close()                          {}
