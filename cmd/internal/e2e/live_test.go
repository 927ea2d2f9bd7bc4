package e2e

import (
	"strings"
	"testing"

	"example.org/ums/cmd/internal/e2e/rig"
)

func TestTailHearsALiveTargetAndShowsPresence(t *testing.T) {
	t.Parallel()
	w := rig.NewWorld(t)
	w.Alice.Ums("new", "live", "call")
	w.Bob.Ums("accept", strings.TrimSpace(w.Alice.Ums("invite", "call")))
	w.Alice.Send("call", "-m", "too early")
	tail := w.Bob.Start("tail", "call").Ready()
	rig.Await(t, "bob is shown", func() bool {
		return w.Alice.Ums("who", "call", "--json") == `{"address":"bob@b.example","verified":true,"trust":"verified"}`+"\n"
	})
	if info := w.Alice.Ums("info", "call", "--json"); !strings.Contains(info, `"online":["bob@b.example"]`) {
		t.Errorf("info does not show bob online: %s", info)
	}
	text := strings.Repeat("far ", 100) + "end"
	w.Alice.Send("call", "-m", text, "--wait")
	rig.Await(t, "tail shows it whole", func() bool { return strings.Contains(tail.Stdout.String(), text) })
	if heard := tail.Stop(); strings.Count(heard, "\n") != 1 {
		t.Errorf("heard more than one post:\n%s", heard)
	}
	rig.Await(t, "bob is gone", func() bool { return w.Alice.Ums("who", "call", "--json") == "" })
}
