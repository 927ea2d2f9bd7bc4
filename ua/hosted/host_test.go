package hosted

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
)

func TestWhoMayLogIn(t *testing.T) {
	r := newRig(t)
	bobs := r.add("bob")
	join(t, r.server, "carol")
	tatest.Operate(r.server, wire.AddDomain, "more.example")
	tatest.Operate(r.server, wire.Share, wire.Shared{Alias: wire.Alias{Name: "support"}, Members: []keys.Name{"alice"}})
	for _, name := range []string{"", "bob", "carol", "nobody", "support", "postmaster", "mailer-daemon", "alice@b.example", "alice@", "alice+x", "../alice", "alice\x00"} {
		check.Equal(t, fmt.Sprintf("as %q", name), r.try(name, r.password), ua.ErrLogin)
	}
	for _, wrong := range []keys.Password{"", bobs, r.password + "a"} {
		check.Equal(t, "with a wrong password", r.try("alice", wrong), ua.ErrLogin)
		check.Equal(t, "with that and a wrong name", r.try("nobody", wrong), ua.ErrLogin)
	}
	check.Equal(t, "accounts that were opened", len(r.Open()), 0)
	for _, name := range []string{"alice", " Alice", "ALICE@A.example", "alice@more.example"} {
		check.Equal(t, "as "+name, r.try(name, r.password), nil)
	}
	check.Equal(t, "with the password retyped", r.try("alice", keys.Password(strings.ToUpper(strings.ReplaceAll(string(r.password), "-", " ")))), nil)

	r.server.Stop()
	err := r.try("alice", r.password)
	check.Equal(t, "an outage is not a wrong password", err != nil && !errors.Is(err, ua.ErrLogin), true)
}

func TestAnAccountIsOpenOnlyDuringItsLogins(t *testing.T) {
	r := newRig(t)
	bob := join(t, r.server, "bob")
	write := func() { check.Sure(bob.SendTexts(t.Context(), []string{"alice@a.example"}, "hello", "text")) }
	write()
	first, second := r.login(r.password), r.login(r.password)
	check.Equal(t, "the agent is shared", first.Agent, second.Agent)
	first.Refresh(t.Context())
	check.Equal(t, "mail from before the login", count(first.Agent, ua.Inbox), 1)

	first.Close()
	write()
	check.Eventually(t, "new mail shows by itself", func() bool { return count(second.Agent, ua.Inbox) == 2 })
	validity := check.Sure(second.Folder(ua.Inbox)).Validity
	check.Equal(t, "making a folder", second.CreateFolder("Kept"), nil)
	second.Close()
	r.awaitClosed()

	third := r.login(r.password)
	check.Equal(t, "the numbers still hold", check.Sure(third.Folder(ua.Inbox)).Validity, validity)
	third.Close()
	r.awaitClosed()

	check.Equal(t, "losing the cache", os.RemoveAll(cacheDir(r.server.Config.Dir, "alice")), nil)
	fourth := r.login(r.password)
	defer fourth.Close()
	check.Eventually(t, "all is back from the store", func() bool {
		_, err := fourth.Folder("Kept")
		return err == nil && count(fourth.Agent, ua.Inbox) == 2
	})
}

func TestLoginsRaceWithTheClosing(t *testing.T) {
	r := newRig(t)
	const clients, rounds = 2, 25
	var group sync.WaitGroup
	for client := range clients {
		group.Go(func() {
			for round := range rounds {
				login := r.login(r.password)
				check.Equal(t, "making a folder", login.CreateFolder(ua.Folder(fmt.Sprintf("f%d-%d", client, round))), nil)
				check.Equal(t, "revoked", revoked(login), false)
				login.Close()
				// Come back at every stage of the closing.
				for range round * round * 20 {
					r.Open()
				}
			}
		})
	}
	group.Wait()
	r.awaitClosed()
	check.Equal(t, "losing the cache", os.RemoveAll(cacheDir(r.server.Config.Dir, "alice")), nil)
	login := r.login(r.password)
	defer login.Close()
	check.Eventually(t, "every change had reached the server", func() bool {
		made := 0
		for _, folder := range check.Sure(login.Folders()) {
			if !folder.Fixed {
				made++
			}
		}
		return made == clients*rounds
	})
}

func TestAnAccountStaysOpenUntilItsMailHasLeft(t *testing.T) {
	r := newRig(t)
	far := tatest.Start(t, "b.example")
	peering, bob := tatest.Connect(r.server, far), join(t, far, "bob")
	peering.Cut()
	login := r.login(r.password)
	check.Sure(r.submit(login, "bob@b.example"))
	check.Equal(t, "deliveries that wait for a look-up", len(check.Sure(login.Unsent())), 1)
	login.Close()

	// Another account's coming and going takes as long as hers would.
	check.Equal(t, "another login", r.try("carol", r.add("carol")), nil)
	check.Eventually(t, "only hers is open", func() bool { return fmt.Sprint(r.Open()) == "[alice]" })
	waiting := func() string { return fmt.Sprint(check.Sure(Waiting(r.server.Config.Dir))) }
	check.Eventually(t, "the operator can tell", func() bool { return waiting() == "[alice]" })
	peering.Heal()
	r.awaitClosed()
	check.Equal(t, "accounts with mail that waits", waiting(), "[]")
	check.Eventually(t, "the mail arrives", func() bool { return bob.Sync(t.Context()) == nil && count(bob, ua.Inbox) == 1 })
}

func TestAnAccountClosesOnceItsMailHasFailed(t *testing.T) {
	r := newRig(t)
	tatest.Connect(r.server, tatest.Start(t, "b.example")).Cut()
	login := r.login(r.password)
	check.Sure(r.submit(login, "bob@b.example"))
	login.Close()
	r.server.Advance(6 * 24 * time.Hour)
	r.awaitClosed()

	login = r.login(r.password)
	defer login.Close()
	check.Eventually(t, "she has a report", func() bool { return count(login.Agent, ua.Inbox) == 1 })
}

func TestAPasswordThatGoesTakesItsLoginsWithIt(t *testing.T) {
	r := newRig(t)
	account := r.recovered()
	phone, tablet := check.Sure(account.NewPassword(t.Context(), "phone")), check.Sure(account.NewPassword(t.Context(), "tablet"))
	reset, removed, kept := r.login(r.password), r.login(phone), r.login(tablet)
	fresh := check.Sure(account.NewPassword(t.Context(), FirstLabel))
	tatest.Operate(r.server, wire.RemovePassword, wire.PasswordRequest{Name: "alice", Password: wire.Password{Label: "phone"}})
	check.Equal(t, "logging in with each", [3]error{r.try("alice", r.password), r.try("alice", phone), r.try("alice", fresh)}, [3]error{ua.ErrLogin, ua.ErrLogin, nil})
	check.Eventually(t, "both are revoked", func() bool { return revoked(reset) && revoked(removed) })
	check.Equal(t, "the other is revoked", revoked(kept), false)

	check.Equal(t, "closing the host", r.Close(), nil)
	check.Equal(t, "the other is revoked then", revoked(kept) && len(r.Open()) == 0, true)
	check.Equal(t, "logging in then", errors.Is(r.try("alice", fresh), wire.Unavailable), true)
	for _, login := range []*ua.Login{reset, removed, kept} {
		login.Close()
	}
}

func TestARevokedDeviceIsShutOut(t *testing.T) {
	r := newRig(t)
	login := r.login(r.password)
	defer login.Close()
	key := tatest.Operate(r.server, wire.Users, "")[0].Devices[0].Key
	check.Sure(wire.Revoke.Call(t.Context(), check.Sure(r.server.Dial(key)), key))
	check.Eventually(t, "the login is revoked", func() bool { return revoked(login) })
	check.Equal(t, "logging in again", errors.Is(r.try("alice", r.password), wire.Denied), true)
	r.awaitClosed()
}
