package e2e

import (
	"os"
	"strings"
	"testing"
)

func TestOversizeInputIsRefusedUnread(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	path := writeFile(t, "huge.eml", "")
	must(t, os.Truncate(path, 1<<40))
	huge, err := os.Open(path)
	must(t, err)
	defer huge.Close()

	send := w.alice.feed(huge, "send", w.bob.address, "--raw")
	send.exits(1)
	wantContains(t, send.stderr.String(), "standard input is 1.0 TiB: a message may be")
}

func TestLinesStopAtOneThatIsTooLong(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	send := w.alice.feed(strings.NewReader("caf\xe9\n"+strings.Repeat("x", 2<<20)+"\nlast\n"), "send", w.bob.address, "--lines", "--wait")
	send.exits(1)
	wantContains(t, send.stderr.String(), "warning: line 1 is not UTF-8")
	wantContains(t, send.stderr.String(), "line 2 is over 1.0 MiB")
	wantContains(t, only(t, w.bob.ls()).Text, "caf")
}

func TestMailWaitsForRoomInAFullAccount(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	carol := w.bob.another("carol")
	carol.ums("join", w.b.umsd("user", "add", "carol", "--quota", "2MiB"))
	carol.ums("contact", "add", w.alice.address)
	carol.send(w.alice.address, "-m", "send me both", "--wait")
	w.alice.ums("sync")
	attachment := randomFile(t, "scan.tiff", large)
	first := w.alice.send("carol@b.example", "-m", "one", "-a", attachment, "--wait")

	second := w.alice.start("send", "carol@b.example", "-m", "two", "-a", attachment, "--wait")
	await(t, "the sender is told of the quota", func() bool { return strings.Contains(second.stderr.String(), "quota") })
	carol.ums("rm", first.ID, "--yes")
	wantContains(t, second.exits(0), "delivered")
	carol.wantAttachment(only(t, carol.ls()).ID, attachment)
}
