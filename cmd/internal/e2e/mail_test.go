package e2e

import (
	"bytes"
	"os"
	"reflect"
	"testing"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
)

func TestMailCrossesByteForByte(t *testing.T) {
	t.Parallel()
	w := rig.NewWorld(t)
	phones := map[*rig.Device]*rig.Device{w.Alice: w.Alice.AddPhone(), w.Bob: w.Bob.AddPhone()}
	for from, to := range map[*rig.Device]*rig.Device{w.Alice: w.Bob, w.Bob: w.Alice} {
		attachment := rig.RandomFile(t, "plan é.bin", rig.Large)
		written := from.Send(to.Address, "-s", "Grüße", "-m", "See the plan.", "-a", attachment, "--wait")

		// Mixed line ends, a false From, bytes that are no text, and no final newline.
		raw := append([]byte("From: other@c.example\nSubject: raw\r\n\r\n.\nFrom here\r\x00"), rig.ReadFile(t, attachment)...)
		sealed := rig.Only(t, rig.Decode[rig.Sending](t, from.Feed(bytes.NewReader(raw), "send", to.Address, "--raw", "--wait", "--json").Exits(0)))

		for _, reader := range []*rig.Device{to, phones[to]} {
			inbox := reader.Ls()
			if len(inbox) != 2 || inbox[0].ID != written.ID || inbox[1].ID != sealed.ID {
				t.Fatalf("%s lists %+v, want %s and %s", reader.Dir, inbox, written.ID, sealed.ID)
			}
			if m := inbox[0]; m.Subject != "Grüße" || m.Text != "See the plan." {
				t.Errorf("the message is listed as %+v", m)
			}
			for _, m := range inbox {
				if m.From != from.Address || !m.Verified {
					t.Errorf("%+v is not verified as from %s", m, from.Address)
				}
			}
			reader.WantAttachment(written.ID, attachment)
			if reader.Ums("read", sealed.ID, "--raw") != string(raw) {
				t.Errorf("the raw message changed on its way to %s", reader.Dir)
			}
		}
	}
	w.A.WantClean()
	w.B.WantClean()
}

func TestThePhraseAloneRecoversEverything(t *testing.T) {
	t.Parallel()
	w := rig.NewWorld(t)
	attachment := rig.RandomFile(t, "deeds.pdf", rig.Large)
	filed := w.Alice.Send(w.Bob.Address, "-s", "filed", "-m", "one", "-a", attachment, "--wait")
	flagged := w.Alice.Send(w.Bob.Address, "-s", "flagged", "-m", "two", "--wait")
	deleted := w.Alice.Send(w.Bob.Address, "-s", "deleted", "-m", "three", "--wait")
	w.Bob.Ums("new", "mailbox", "orders")
	w.Bob.Send("orders", "-m", "four", "--wait")
	w.Bob.Ums("reply", filed.ID, "-m", "five", "--wait")
	w.Bob.Ums("mv", filed.ID, "archive")
	w.Bob.Ums("read", flagged.ID)
	w.Bob.Ums("flag", flagged.ID, "flagged", "taxes")
	w.Bob.Ums("rm", deleted.ID, "--yes")
	w.Bob.Ums("contact", "block", "mallory@a.example")

	view := func(d *rig.Device) (all string) {
		for _, command := range [][]string{{"ls", "--all"}, {"ls", "sent"}, {"folders"}, {"contact", "ls"}, {"targets"}} {
			all += d.Ums(append(command, "--json")...)
		}
		return all
	}
	before := view(w.Bob)
	check.OK(t, os.RemoveAll(w.Bob.Dir))

	bob := w.Bob.Recovered()
	if after := view(bob); after != before {
		t.Errorf("the recovered device shows\n%s\nand the lost one showed\n%s", after, before)
	}
	if m := rig.Only(t, bob.Ls()); m.ID != flagged.ID || !reflect.DeepEqual(m.Flags, []string{"flagged", "seen", "taxes"}) {
		t.Errorf("the inbox has %+v", m)
	}
	rig.WantContains(t, bob.Ums("contact", "ls"), "alice@a.example")
	bob.WantAttachment(rig.Only(t, bob.Ls("archive")).ID, attachment)
}
