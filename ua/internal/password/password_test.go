package password_test

import (
	"errors"
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

func TestAnAppPasswordWorksOnEveryDeviceUntilItIsRemoved(t *testing.T) {
	w := uatest.NewWorld(t)
	laptop := w.Bob.Another()
	password := check.Must(laptop.AddPassword("Phone"))(t)
	laptop.MustSync()
	w.Bob.MustSync()
	for _, wrong := range [][2]string{{"alice", password}, {"bob@a.example", password}, {"bob", password[1:]}, {"bob", ""}} {
		if _, err := w.Bob.Login(w.Bob.Ctx, wrong[0], wrong[1]); !errors.Is(err, ua.ErrLogin) {
			t.Errorf("%q gave %v", wrong, err)
		}
	}
	check.Must(w.Bob.Login(w.Bob.Ctx, "bob", password))(t).Close()
	login := check.Must(w.Bob.Login(w.Bob.Ctx, "Bob@B.example", strings.ToUpper(password)))(t)
	defer login.Close()
	check.Equal(t, "the label", check.Must(w.Bob.Passwords())(t)[0].Label, "Phone")

	w.Bob.KeepRunning()
	laptop.OK(errors.Join(laptop.RemovePassword("phone"), laptop.Flush(laptop.Ctx)))
	select {
	case <-login.Revoked:
	case <-w.Bob.Ctx.Done():
		t.Fatal("the login outlived its password")
	}
	if _, err := w.Bob.Login(w.Bob.Ctx, "bob", password); !errors.Is(err, ua.ErrLogin) {
		t.Errorf("a removed password gave %v", err)
	}
}
