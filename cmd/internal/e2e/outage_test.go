package e2e

import (
	"os"
	"syscall"
	"testing"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
)

func wantStatus(t *testing.T, sent rig.Sending, status string) {
	t.Helper()
	if sent.Status != status {
		t.Fatalf("the message is %s (%s), want %s", sent.Status, sent.Reason, status)
	}
}

func TestMailWaitsForTheRecipientsServer(t *testing.T) {
	t.Parallel()
	w := rig.NewWorld(t)
	w.Acquaint()
	w.B.Stop()
	attachment := rig.RandomFile(t, "plan.bin", rig.Large)
	sent := w.Alice.Send(w.Bob.Address, "-m", "while you were out", "-a", attachment)
	wantStatus(t, sent, "queued")
	rig.WantContains(t, w.A.Umsd("queue", "--json"), sent.ID)

	check.OK(t, os.RemoveAll(w.Alice.Dir)) // The sender has no further part in it.
	w.A.Kill()
	w.A.Serve()
	w.B.Serve()
	rig.Await(t, "it arrives", func() bool { return rig.Only(t, w.Bob.Ls("-n", "1")).ID == sent.ID })
	w.Bob.WantAttachment(sent.ID, attachment)
	w.A.AwaitEmptyQueue()
}

func TestAFirstContactWaitsForTheSendersNextSync(t *testing.T) {
	t.Parallel()
	w := rig.NewWorld(t)
	w.B.Stop()
	sent := w.Alice.Send(w.Bob.Address, "-m", "we have not met")
	wantStatus(t, sent, "local")

	w.B.Serve()
	if queue, inbox := w.A.Umsd("queue"), w.Bob.Ls(); queue != "" || len(inbox) > 0 {
		t.Fatalf("it left the device without its recipient's key: queue %q, inbox %+v", queue, inbox)
	}
	rig.Await(t, "a sync empties the outbox", func() bool { return w.Alice.Ums("sync") == "up to date\n" })
	w.A.AwaitEmptyQueue()
	if m := rig.Only(t, w.Bob.Ls()); m.ID != sent.ID {
		t.Errorf("the inbox has %+v, want %s", m, sent.ID)
	}
}

func TestDeliveredMailOutlivesTheSendersServer(t *testing.T) {
	t.Parallel()
	w := rig.NewWorld(t)
	attachment := rig.RandomFile(t, "plan.bin", rig.Large)
	w.Alice.Send(w.Bob.Address, "-m", "short", "--wait")
	w.Alice.Send(w.Bob.Address, "-m", "long", "-a", attachment, "--wait")
	w.A.Kill()
	check.OK(t, os.RemoveAll(w.A.Dir))
	w.B.Kill() // Nothing may depend on what it has in memory either.
	w.B.Serve()

	bob := w.Bob.Recovered()
	inbox := bob.Ls()
	if len(inbox) != 2 || !inbox[0].Verified || !inbox[1].Verified {
		t.Fatalf("want two verified messages, got %+v", inbox)
	}
	rig.WantContains(t, bob.Ums("read", inbox[0].ID), "\nshort\n")
	bob.WantAttachment(inbox[1].ID, attachment)
}

func TestInterruptingAWaitDoesNotStopDelivery(t *testing.T) {
	t.Parallel()
	w := rig.NewWorld(t)
	w.Acquaint()
	w.B.Stop()
	waiting := w.Alice.Start("send", w.Bob.Address, "-m", "no hurry", "--wait", "--json")
	rig.Await(t, "it says why it is waiting", func() bool { return waiting.Stderr.String() != "" })
	sent := rig.Only(t, rig.Decode[rig.Sending](t, waiting.Signal(syscall.SIGINT).Exits(1)))
	wantStatus(t, sent, "queued")
	rig.WantContains(t, waiting.Stderr.String(), "still on its way")

	w.B.Serve()
	rig.Await(t, "it arrives", func() bool { return rig.Only(t, w.Bob.Ls("-n", "1")).ID == sent.ID })
}
