package hosted

import (
	"sync"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
)

func TestALoginManagesTheVault(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	first := r.login(r.password)
	defer first.Close()
	check.Is(t, "removing the last", first.AppPasswords.Remove(ctx, FirstLabel), wire.Denied)
	check.Is(t, "removing none", first.AppPasswords.Remove(ctx, "phone"), wire.NotFound)
	check.Is(t, "a label that is taken", check.Err(first.AppPasswords.Add(ctx, "Default")), wire.Exists)
	check.Is(t, "a label of two lines", check.Err(first.AppPasswords.Add(ctx, "a\nb")), wire.Invalid)

	second := r.login(keys.Password(check.Must(first.AppPasswords.Add(ctx, " phone "))(t)))
	defer second.Close()
	listed := check.Must(second.AppPasswords.List(ctx))(t)
	check.Same(t, "the list", listed, []ua.PasswordInfo{{Label: FirstLabel, Created: listed[0].Created}, {Label: "phone", Created: listed[1].Created, This: true}})

	check.OK(t, second.AppPasswords.Remove(ctx, FirstLabel))
	check.Is(t, "adding by the one that has gone", check.Err(first.AppPasswords.Add(ctx, "again")), ua.ErrRevoked)
	check.Is(t, "logging in with it", r.try("alice", r.password), ua.ErrLogin)
	check.Eventually(t, "its login is revoked", func() bool { return revoked(first) })
	check.Equal(t, "the other is revoked", revoked(second), false)
}

func TestTwoLoginsCannotRemoveTheLastTwoPasswords(t *testing.T) {
	r := newRig(t)
	logins := map[string]*ua.Login{FirstLabel: r.login(r.password), "phone": r.login(check.Sure(r.recovered().NewPassword(t.Context(), "phone")))}
	var removing sync.WaitGroup
	for label, login := range logins {
		defer login.Close()
		removing.Go(func() { _ = login.AppPasswords.Remove(t.Context(), label) })
	}
	removing.Wait()
	check.Equal(t, "passwords left", len(tatest.Operate(r.server, wire.Hosted, "alice").Passwords), 1)
}
