package ua_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"example.org/ums/ta/tatest"
	"example.org/ums/ua"
)

// run has the device keep in step until the test ends.
func (d *device) run() {
	ctx, stop := context.WithCancel(d.ctx)
	ended := make(chan error)
	changed := d.Changed()
	go func() { ended <- d.Run(ctx) }()
	d.t.Cleanup(func() {
		if stop(); !errors.Is(<-ended, context.Canceled) {
			d.t.Error("the agent stopped by itself")
		}
	})
	<-changed
}

// awaitMessages waits for news, and asks for none.
func (d *device) awaitMessages(folder ua.Folder, count int) {
	d.t.Helper()
	for changed := d.Changed(); d.folder(folder).Messages != count; changed = d.Changed() {
		select {
		case <-changed:
		case <-d.ctx.Done():
			d.t.Fatalf("%s never had %d messages", folder, count)
		}
	}
}

func TestARunningAgentHearsOfMailAndOutlastsAnOutage(t *testing.T) {
	w := newWorld(t)
	w.bob.run()
	w.alice.send("One", w.bob.address())
	w.bob.awaitMessages(ua.Inbox, 1)

	phone := w.bob.another()
	w.b.Door.Cut()
	w.bob.expunge(ua.Inbox, 1)
	w.bob.Refresh(w.bob.ctx)
	w.alice.send("Two", w.bob.address())
	w.b.Door.Heal()
	w.bob.awaitMessages(ua.Inbox, 1)
	tatest.Eventually(t, "the deletion has reached the phone", func() bool { phone.sync(); return len(phone.list(ua.Inbox)) == 1 })
	phone.has(ua.Inbox, "Two")
}

func TestAnAppPasswordWorksOnEveryDeviceUntilItIsRemoved(t *testing.T) {
	w := newWorld(t)
	laptop := w.bob.another()
	password := must(laptop.AddPassword("Phone"))(t)
	laptop.sync()
	w.bob.sync()
	for _, wrong := range [][2]string{{"alice", password}, {"bob@a.example", password}, {"bob", password[1:]}, {"bob", ""}} {
		if _, err := w.bob.Login(w.bob.ctx, wrong[0], wrong[1]); !errors.Is(err, ua.ErrLogin) {
			t.Errorf("%q gave %v", wrong, err)
		}
	}
	must(w.bob.Login(w.bob.ctx, "bob", password))(t).Close()
	login := must(w.bob.Login(w.bob.ctx, "Bob@B.example", strings.ToUpper(password)))(t)
	defer login.Close()
	equal(t, "the label", must(w.bob.Passwords())(t)[0].Label, "Phone")

	w.bob.run()
	laptop.ok(errors.Join(laptop.RemovePassword("phone"), laptop.Flush(laptop.ctx)))
	select {
	case <-login.Revoked:
	case <-w.bob.ctx.Done():
		t.Fatal("the login outlived its password")
	}
	if _, err := w.bob.Login(w.bob.ctx, "bob", password); !errors.Is(err, ua.ErrLogin) {
		t.Errorf("a removed password gave %v", err)
	}
}
