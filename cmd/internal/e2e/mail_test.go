package e2e

import (
	"bytes"
	"os"
	"reflect"
	"testing"
)

func TestMailCrossesByteForByte(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	phones := map[*device]*device{w.alice: w.alice.addPhone(), w.bob: w.bob.addPhone()}
	for from, to := range map[*device]*device{w.alice: w.bob, w.bob: w.alice} {
		attachment := randomFile(t, "plan é.bin", large)
		written := from.send(to.address, "-s", "Grüße", "-m", "See the plan.", "-a", attachment, "--wait")

		// Mixed line ends, a false From, bytes that are no text, and no final newline.
		raw := append([]byte("From: other@c.example\nSubject: raw\r\n\r\n.\nFrom here\r\x00"), readFile(t, attachment)...)
		sealed := only(t, decode[sending](t, from.feed(bytes.NewReader(raw), "send", to.address, "--raw", "--wait", "--json").exits(0)))

		for _, reader := range []*device{to, phones[to]} {
			inbox := reader.ls()
			if len(inbox) != 2 || inbox[0].ID != written.ID || inbox[1].ID != sealed.ID {
				t.Fatalf("%s lists %+v, want %s and %s", reader.dir, inbox, written.ID, sealed.ID)
			}
			if m := inbox[0]; m.Subject != "Grüße" || m.Text != "See the plan." {
				t.Errorf("the message is listed as %+v", m)
			}
			for _, m := range inbox {
				if m.From != from.address || !m.Verified {
					t.Errorf("%+v is not verified as from %s", m, from.address)
				}
			}
			reader.wantAttachment(written.ID, attachment)
			if reader.ums("read", sealed.ID, "--raw") != string(raw) {
				t.Errorf("the raw message changed on its way to %s", reader.dir)
			}
		}
	}
	w.a.wantClean()
	w.b.wantClean()
}

func TestThePhraseAloneRecoversEverything(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	attachment := randomFile(t, "deeds.pdf", large)
	filed := w.alice.send(w.bob.address, "-s", "filed", "-m", "one", "-a", attachment, "--wait")
	flagged := w.alice.send(w.bob.address, "-s", "flagged", "-m", "two", "--wait")
	deleted := w.alice.send(w.bob.address, "-s", "deleted", "-m", "three", "--wait")
	w.bob.ums("new", "mailbox", "orders")
	w.bob.send("orders", "-m", "four", "--wait")
	w.bob.ums("reply", filed.ID, "-m", "five", "--wait")
	w.bob.ums("mv", filed.ID, "archive")
	w.bob.ums("read", flagged.ID)
	w.bob.ums("flag", flagged.ID, "flagged", "taxes")
	w.bob.ums("rm", deleted.ID, "--yes")
	w.bob.ums("contact", "block", "mallory@a.example")

	view := func(d *device) (all string) {
		for _, command := range [][]string{{"ls", "--all"}, {"ls", "sent"}, {"folders"}, {"contact", "ls"}, {"targets"}} {
			all += d.ums(append(command, "--json")...)
		}
		return all
	}
	before := view(w.bob)
	must(t, os.RemoveAll(w.bob.dir))

	bob := w.bob.recovered()
	if after := view(bob); after != before {
		t.Errorf("the recovered device shows\n%s\nand the lost one showed\n%s", after, before)
	}
	if m := only(t, bob.ls()); m.ID != flagged.ID || !reflect.DeepEqual(m.Flags, []string{"flagged", "seen", "taxes"}) {
		t.Errorf("the inbox has %+v", m)
	}
	wantContains(t, bob.ums("contact", "ls"), "alice@a.example")
	bob.wantAttachment(only(t, bob.ls("archive")).ID, attachment)
}
