package ua_test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

var seeds = flag.Uint64("seeds", 3, "how many random histories to try")

// Whatever a person's devices do, and whenever they hear of each other, they end
// up listing the same as one that is recovered from the phrase, and what was
// confirmed and not deleted is there once.
//
// A seed fixes the steps, which a failure prints, but not how far the servers
// get between two of them.
func TestDevicesAgreeAfterARandomHistory(t *testing.T) {
	t.Parallel()
	const steps = 60
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			h := newHistory(t, seed)
			for range steps {
				h.step()
			}
			h.settle()
			fresh := h.Bob.Recovered()
			for _, d := range h.bobs {
				h.compare(d, fresh)
			}
			h.audit(fresh)
			h.audit(h.Alice)
		})
	}
}

// history is a world in which Bob has several devices, with a record of what was
// done in it.
type history struct {
	*uatest.World
	t      *testing.T
	random *rand.Rand
	bobs   []*uatest.Device
	peers  bool

	written   []tism.ID
	bodies    map[tism.ID][]byte
	posts     []posting
	deleted   map[copyOf]bool
	copied    map[tism.ID]bool
	mirrors   map[mirrorOf]*uatest.Mirror
	mailboxes []string
	invites   []string
}

// posting is a message that a device has sent or passed on.
type posting struct {
	ua.Outgoing
	by *uatest.Device
	to string
}

// copyOf is one person's copy of a message.
type copyOf struct {
	owner string
	id    tism.ID
}

func newHistory(t *testing.T, seed uint64) *history {
	h := &history{t: t, random: rand.New(rand.NewPCG(seed, 0)), bodies: map[tism.ID][]byte{}, deleted: map[copyOf]bool{}}
	h.copied, h.mirrors = map[tism.ID]bool{}, map[mirrorOf]*uatest.Mirror{}
	// Only a stranger's mail goes to Requests, and only peers have a link to cut.
	if h.peers = seed%2 == 0; h.peers {
		h.World = uatest.NewWorld(t)
	} else {
		h.World = uatest.NewStrangers(t)
	}
	h.bobs = []*uatest.Device{h.Bob}
	for range 1 + h.random.IntN(2) {
		h.bobs = append(h.bobs, h.Bob.Another())
	}
	return h
}

func pick[T any](h *history, from ...T) (picked T) {
	if n := h.random.Uint32(); len(from) > 0 {
		picked = from[n%uint32(len(from))]
	}
	return picked
}

func (h *history) step() {
	bob := pick(h, h.bobs...)
	anyone := pick(h, bob, h.Alice)
	// Few messages are in play, so that devices often touch the same one.
	id := pick(h, h.written[max(0, len(h.written)-3):]...)
	defer h.mirror(bob)
	switch n := h.random.IntN(120); {
	case n >= 100:
		h.useClient(bob, id)
	case n < 14:
		h.write(anyone, pick(h, 100, 100, 300_000))
	case n < 26:
		to, owner := h.recipient(anyone)
		sent, err := anyone.Forward(anyone.Ctx, id, ua.Draft{To: []string{to}})
		h.posted(posting{sent, anyone, owner}, err, "forwards %.10s to %.20s", id, to)
	case n < 30:
		h.reply(anyone, id)
	case n < 40:
		folder := pick(h, ua.Inbox, ua.Requests, "taxes", "Taxes", "trash")
		h.did(bob, bob.Move(folder, id), "moves %.10s to %s", id, folder)
		h.copied[id] = true // A later post may make another copy where this one now is.
	case n < 47:
		mark, on := pick(h, ua.Seen, ua.Flagged), pick(h, true, false)
		h.did(bob, bob.SetFlag(mark, on, id), "sets %s of %.10s to %t", mark, id, on)
	case n < 51:
		if h.did(bob, bob.Remove(id), "removes %.10s", id) {
			h.deleted[copyOf{bob.Addr(), id}] = true
		}
	case n < 55:
		h.did(bob, bob.Block(h.Alice.Address()), "blocks Alice")
	case n < 61:
		h.did(bob, bob.AddContact(bob.Ctx, h.Alice.Address()), "accepts Alice")
	case n < 65:
		h.newMailbox(bob)
	case n < 67:
		name := pick(h, h.mailboxes...)
		h.did(bob, bob.CloseTarget(name), "closes %q", name)
	case n < 90:
		d := pick(h, bob, bob, h.Alice)
		h.did(d, d.Sync(d.Ctx), "syncs")
	default:
		h.disturb()
	}
}

// mirrorOf is a folder on one device.
type mirrorOf struct {
	device *uatest.Device
	folder ua.FolderID
}

// mirror checks what a mail client would have made of each folder's updates.
func (h *history) mirror(d *uatest.Device) {
	for _, f := range check.Must(d.Folders())(h.t) {
		of := mirrorOf{d, f.ID}
		h.mirrors[of] = cmp.Or(h.mirrors[of], &uatest.Mirror{})
		h.mirrors[of].Check(d, f.ID)
	}
}

// useClient does to one copy of a message, or to a folder, what a mail client might.
func (h *history) useClient(d *uatest.Device, id tism.ID) {
	type place struct {
		folder  ua.FolderInfo
		numbers []ua.Number
	}
	var places []place
	folders := check.Must(d.Folders())(h.t)
	for _, f := range folders {
		for _, c := range d.Copies(f.Name) {
			if c.Message == id {
				places = append(places, place{f, []ua.Number{c.Number}})
			}
		}
	}
	at, to, name := pick(h, places...), pick(h, folders...), pick[ua.Folder](h, "taxes", "old", "old/taxes")
	switch what := pick(h, "copies", "copies", "moves", "flags", "expunges", "expunges", "renames"); what {
	case "copies", "moves":
		do := map[string]func(context.Context, ua.FolderID, []ua.Number, ua.FolderID) ([]ua.Pair, error){"copies": d.CopyTo, "moves": d.MoveTo}
		_, err := do[what](d.Ctx, at.folder.ID, at.numbers, to.ID)
		h.did(d, err, "%s %.10s from %q to %q", what, id, at.folder.Name, to.Name)
		h.copied[id] = true
	case "flags":
		h.did(d, d.ChangeFlags(at.folder.ID, at.numbers, ua.FlagChange{Add: []ua.Flag{"Work"}, Replace: true}), "flags %.10s in %q", id, at.folder.Name)
	case "expunges":
		d.OK(d.ChangeFlags(at.folder.ID, at.numbers, ua.FlagChange{Add: []ua.Flag{ua.Deleted}}))
		if h.did(d, d.Expunge(at.folder.ID, at.numbers), "expunges %.10s in %q", id, at.folder.Name) && len(places) == 1 {
			h.deleted[copyOf{d.Addr(), id}] = true
		}
	default:
		h.t.Logf("%s renames %q to %q: %v", d.DeviceName(), to.Name, name, d.RenameFolder(to.Name, name))
	}
}

// did logs a step and reports whether it succeeded. A step may be refused only
// for a reason that the user could expect.
func (h *history) did(d *uatest.Device, err error, format string, args ...any) bool {
	h.t.Helper()
	h.t.Logf("%s on %s %s: %v", d.Address().Name(), d.DeviceName(), fmt.Sprintf(format, args...), err)
	if err == nil {
		return true
	}
	is := func(kind error) bool { return errors.Is(err, kind) }
	says := func(words string) bool { return strings.Contains(err.Error(), words) }
	if !slices.ContainsFunc([]error{ua.ErrOffline, ua.ErrNotFetched, wire.Unavailable, wire.NotFound, wire.Closed}, is) &&
		!slices.ContainsFunc([]string{"you have blocked", "waiting to be passed on"}, says) {
		h.t.Fatal(err)
	}
	return false
}

func (h *history) posted(p posting, err error, format string, args ...any) bool {
	h.t.Helper()
	ok := h.did(p.by, err, format, args...)
	if ok {
		h.posts = append(h.posts, p)
	}
	return ok
}

// recipient returns somewhere for a device to write to, and whose that is.
func (h *history) recipient(from *uatest.Device) (to, owner string) {
	alice, bob := h.Alice.Addr(), h.Bob.Addr()
	invite, usual := pick(h, h.invites...), pick(h, true, true, false)
	switch {
	case from != h.Alice && usual:
		return alice, alice
	case from == h.Alice && !usual && invite != "":
		return invite, bob
	}
	return bob, bob
}

func (h *history) write(d *uatest.Device, size int) {
	to, owner := h.recipient(d)
	body := fmt.Appendf(nil, "Subject: Message %d\r\n\r\n%s", len(h.posts), uatest.Noise(size))
	sent, err := d.SendRaw(d.Ctx, []string{to}, bytes.NewReader(body))
	if h.posted(posting{sent, d, owner}, err, "sends %.10s of %d bytes to %.20s", sent.ID, size, to) {
		h.written, h.bodies[sent.ID] = append(h.written, sent.ID), body
	}
}

func (h *history) reply(d *uatest.Device, id tism.ID) {
	sent, err := d.Reply(d.Ctx, id, ua.Draft{Subject: fmt.Sprint("Reply ", len(h.posts))})
	p := posting{Outgoing: sent, by: d}
	if err == nil {
		p.to = sent.Deliveries[0].To
	}
	if h.posted(p, err, "answers %.10s with %.10s", id, sent.ID) {
		h.written = append(h.written, sent.ID)
	}
}

func (h *history) newMailbox(d *uatest.Device) {
	name := fmt.Sprint("box", len(h.mailboxes))
	h.mailboxes = append(h.mailboxes, name)
	check.Must(d.NewTarget(target.Mailbox, name, pick(h, ua.TargetOptions{}, ua.TargetOptions{ExpireAfter: 30 * 24 * time.Hour})))(h.t)
	invite, err := d.Invite(d.Ctx, name, target.Rights{})
	if h.did(d, err, "makes %s", name) {
		h.invites = append(h.invites, invite.Link())
	}
}

func (h *history) disturb() {
	what := pick(h, "cut off Alice's server", "cut off Bob's server", "restart a", "restart b", "heal", "heal", "heal")
	h.t.Log(what)
	switch what {
	case "cut off Alice's server":
		if h.peers {
			h.Peering.Cut()
		} else {
			h.A.Door.Cut()
		}
	case "cut off Bob's server":
		h.B.Door.Cut()
	case "restart a":
		h.A.Restart()
	case "restart b":
		h.B.Restart()
	default:
		h.heal()
	}
}

func (h *history) heal() {
	if h.peers {
		h.Peering.Heal()
	}
	h.A.Door.Heal()
	h.B.Door.Heal()
}

// settle heals all, and syncs until nothing is on its way and a whole round of
// syncs has given neither server anything new.
func (h *history) settle() {
	h.heal()
	// A server that starts tries its queue at once.
	h.A.Restart()
	h.B.Restart()
	stored := func() (used [2]int64, queued int) {
		for i, s := range []*tatest.Server{h.A, h.B} {
			used[i] = tatest.Operate(s, wire.Report, wire.Nothing{}).Used
			queued += len(tatest.Operate(s, wire.Queue, nil))
		}
		return used, queued
	}
	check.Eventually(h.t, "all is quiet", func() bool {
		before, waiting := stored()
		for _, d := range append([]*uatest.Device{h.Alice}, h.bobs...) {
			d.MustSync()
			waiting += len(check.Must(d.Unsent())(h.t))
		}
		after, queued := stored()
		return before == after && waiting+queued == 0
	})
}

func (h *history) compare(d, fresh *uatest.Device) {
	got, want := d.Summary(), fresh.Summary()
	if slices.Equal(got, want) {
		return
	}
	only := func(these, others []string) string {
		return strings.Join(slices.DeleteFunc(slices.Clone(these), func(line string) bool { return slices.Contains(others, line) }), "\n")
	}
	if extra, missing := only(got, want), only(want, got); extra != "" || missing != "" {
		h.t.Errorf("only %s shows:\n%s\nonly the recovered device shows:\n%s", d.DeviceName(), extra, missing)
	} else {
		h.t.Errorf("%s has the order:\n%s\nand the recovered device:\n%s", d.DeviceName(), strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

// audit checks that a person has, once and whole, all that they wrote or that
// was delivered to them, and a notice of each post of theirs that failed.
func (h *history) audit(d *uatest.Device) {
	subjects, notices := map[string]tism.ID{}, ""
	for _, folder := range check.Must(d.Folders())(h.t) {
		here := map[tism.ID]bool{}
		for _, m := range d.MustList(folder.Name) {
			if strings.HasPrefix(m.Subject, "Undelivered: ") {
				notices += string(d.MustBody(m.ID))
			} else if other, ok := subjects[m.Subject]; here[m.ID] && !h.copied[m.ID] || ok && other != m.ID {
				h.t.Errorf("%s has %q twice", d.Address(), m.Subject)
			}
			here[m.ID], subjects[m.Subject] = true, m.ID
		}
	}
	listed := slices.Collect(maps.Values(subjects))
	for _, p := range h.posts {
		mine, delivered := p.by.Address() == d.Address(), p.by.MustAwait(p.Outgoing, nil).Status() == wire.Delivered
		if mine && !delivered && !strings.Contains(notices, fmt.Sprintf("%.10s", p.ID)) {
			h.t.Errorf("%s was not told that %.10s failed", d.Address(), p.ID)
		}
		switch due := mine || delivered && p.to == d.Addr(); {
		case !due, h.deleted[copyOf{d.Addr(), p.ID}]:
		case !slices.Contains(listed, p.ID):
			h.t.Errorf("%s has lost %.10s", d.Address(), p.ID)
		case h.bodies[p.ID] != nil && !bytes.Equal(d.MustBody(p.ID), h.bodies[p.ID]):
			h.t.Errorf("%s has another body for %.10s", d.Address(), p.ID)
		}
	}
}
