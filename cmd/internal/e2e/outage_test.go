package e2e

import (
	"os"
	"syscall"
	"testing"
)

func wantStatus(t *testing.T, sent sending, status string) {
	t.Helper()
	if sent.Status != status {
		t.Fatalf("the message is %s (%s), want %s", sent.Status, sent.Reason, status)
	}
}

func TestMailWaitsForTheRecipientsServer(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.acquaint()
	w.b.stop()
	attachment := randomFile(t, "plan.bin", large)
	sent := w.alice.send(w.bob.address, "-m", "while you were out", "-a", attachment)
	wantStatus(t, sent, "queued")
	wantContains(t, w.a.umsd("queue", "--json"), sent.ID)

	must(t, os.RemoveAll(w.alice.dir)) // The sender has no further part in it.
	w.a.kill()
	w.a.serve()
	w.b.serve()
	await(t, "it arrives", func() bool { return only(t, w.bob.ls("-n", "1")).ID == sent.ID })
	w.bob.wantAttachment(sent.ID, attachment)
	w.a.awaitEmptyQueue()
}

func TestAFirstContactWaitsForTheSendersNextSync(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.b.stop()
	sent := w.alice.send(w.bob.address, "-m", "we have not met")
	wantStatus(t, sent, "local")

	w.b.serve()
	if queue, inbox := w.a.umsd("queue"), w.bob.ls(); queue != "" || len(inbox) > 0 {
		t.Fatalf("it left the device without its recipient's key: queue %q, inbox %+v", queue, inbox)
	}
	await(t, "a sync empties the outbox", func() bool { return w.alice.ums("sync") == "up to date\n" })
	w.a.awaitEmptyQueue()
	if m := only(t, w.bob.ls()); m.ID != sent.ID {
		t.Errorf("the inbox has %+v, want %s", m, sent.ID)
	}
}

func TestDeliveredMailOutlivesTheSendersServer(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	attachment := randomFile(t, "plan.bin", large)
	w.alice.send(w.bob.address, "-m", "short", "--wait")
	w.alice.send(w.bob.address, "-m", "long", "-a", attachment, "--wait")
	w.a.kill()
	must(t, os.RemoveAll(w.a.dir))
	w.b.kill() // Nothing may depend on what it has in memory either.
	w.b.serve()

	bob := w.bob.recovered()
	inbox := bob.ls()
	if len(inbox) != 2 || !inbox[0].Verified || !inbox[1].Verified {
		t.Fatalf("want two verified messages, got %+v", inbox)
	}
	wantContains(t, bob.ums("read", inbox[0].ID), "\nshort\n")
	bob.wantAttachment(inbox[1].ID, attachment)
}

func TestInterruptingAWaitDoesNotStopDelivery(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.acquaint()
	w.b.stop()
	waiting := w.alice.start("send", w.bob.address, "-m", "no hurry", "--wait", "--json")
	await(t, "it says why it is waiting", func() bool { return waiting.stderr.String() != "" })
	sent := only(t, decode[sending](t, waiting.signal(syscall.SIGINT).exits(1)))
	wantStatus(t, sent, "queued")
	wantContains(t, waiting.stderr.String(), "still on its way")

	w.b.serve()
	await(t, "it arrives", func() bool { return only(t, w.bob.ls("-n", "1")).ID == sent.ID })
}
