package ua_test

import (
	"testing"

	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua"
)

func TestWhatIsNoFaxIsNotShownAsOne(t *testing.T) {
	w := newWorld(t)
	alice, bob := w.alice, w.bob
	must(bob.NewTarget(target.Fax, "fax", ua.TargetOptions{}))(t)
	bob.admits("fax", target.Rights{}, alice)
	fax, _, err := alice.KeysOf("fax")
	alice.ok(err)
	speaker, server := alice.Dishonest()
	for _, c := range []struct {
		subject, file string
		size          int
	}{{"small fax", "a.png", 100}, {"small file", "a.zip", 100}, {"large fax", "a.png", 1 << 20}, {"large file", "a.zip", 1 << 20}} {
		// As a client would that knows nothing of media types.
		id := alice.delivered(alice.Send(alice.ctx, ua.Draft{To: []string{alice.address()}, Subject: c.subject, Attachments: attach(c.file, noise(c.size))}))
		sealed, key, err := alice.Sealed(id)
		alice.ok(err)
		posting := target.Posting{TISM: sealed, Box: target.Box{Key: key}, Home: "a.example", Time: tism.At(w.a.Now())}
		item := must(fax.Append(posting, speaker))(t)
		must(wire.Submit.Call(alice.ctx, server, []wire.Post{{Item: item, Home: "b.example", Memo: []byte{0}}}))(t)
	}
	comesToHave([]*device{bob}, ua.Refused, "small file", "large file")
	bob.has("fax", "small fax", "large fax")
	equal(t, "the whole fax was fetched", holdsBody(t, bob.dir, bob.list("fax")[1].ID), false)
	bob.another().has("fax", "small fax", "large fax")
}
