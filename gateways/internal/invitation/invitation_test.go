package invitation

import (
	"io"
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/target"
	"example.org/ums/ua"
	"example.org/ums/ua/letter"
	"example.org/ums/ua/uatest"
)

// The words are those of package ua, which could change them.
func TestARealInvitationLosesItsLink(t *testing.T) {
	w := uatest.NewWorld(t)
	check.Must(w.Bob.NewTarget(target.Room, "ops", ua.TargetOptions{}))(t)
	id := w.Bob.Delivered(w.Bob.SendInvite(t.Context(), "ops", target.Rights{}, w.Alice.Addr()))
	w.Alice.MustSync()
	var text strings.Builder
	check.OK(t, w.Alice.Read(t.Context(), id, letter.Visitor{Text: func(piece io.Reader) error { return check.Err(io.Copy(&text, piece)) }}))
	first, _, _ := strings.Cut(text.String(), "\n")
	check.Equal(t, "what is left", WithoutLink(text.String()), first)
	check.Equal(t, "with more after it", WithoutLink(text.String()+"P.S."), text.String()+"P.S.")
}
