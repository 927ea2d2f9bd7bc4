package e2e

import (
	"os"
	"strings"
	"testing"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
)

func TestOversizeInputIsRefusedUnread(t *testing.T) {
	t.Parallel()
	w := rig.NewWorld(t)
	path := rig.WriteFile(t, "huge.eml", "")
	check.OK(t, os.Truncate(path, 1<<40))
	huge, err := os.Open(path)
	check.OK(t, err)
	defer huge.Close()

	send := w.Alice.Feed(huge, "send", w.Bob.Address, "--raw")
	send.Fails(1, "standard input is 1.0 TiB: a message may be")
}

func TestLinesStopAtOneThatIsTooLong(t *testing.T) {
	t.Parallel()
	w := rig.NewWorld(t)
	send := w.Alice.Feed(strings.NewReader("caf\xe9\n"+strings.Repeat("x", 2<<20)+"\nlast\n"), "send", w.Bob.Address, "--lines", "--wait")
	send.Fails(1, "warning: line 1 is not UTF-8")
	rig.WantContains(t, send.Stderr.String(), "line 2 is over 1.0 MiB")
	rig.WantContains(t, rig.Only(t, w.Bob.Ls()).Text, "caf")
}

func TestMailWaitsForRoomInAFullAccount(t *testing.T) {
	t.Parallel()
	w := rig.NewWorld(t)
	carol := w.Bob.Another("carol")
	carol.Ums("join", w.B.Umsd("user", "add", "carol", "--quota", "2MiB"))
	carol.Ums("contact", "add", w.Alice.Address)
	carol.Send(w.Alice.Address, "-m", "send me both", "--wait")
	w.Alice.Ums("sync")
	attachment := rig.RandomFile(t, "scan.tiff", rig.Large)
	first := w.Alice.Send("carol@b.example", "-m", "one", "-a", attachment, "--wait")

	second := w.Alice.Start("send", "carol@b.example", "-m", "two", "-a", attachment, "--wait")
	rig.Await(t, "the sender is told of the quota", func() bool { return strings.Contains(second.Stderr.String(), "quota") })
	carol.Ums("rm", first.ID, "--yes")
	rig.WantContains(t, second.Exits(0), "delivered")
	carol.WantAttachment(rig.Only(t, carol.Ls()).ID, attachment)
}
