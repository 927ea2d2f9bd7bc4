package ua_test

import (
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

func TestWhatIsNoFaxIsNotShownAsOne(t *testing.T) {
	w := uatest.NewWorld(t)
	alice, bob := w.Alice, w.Bob
	check.Must(bob.NewTarget(target.Fax, "fax", ua.TargetOptions{}))(t)
	admits(bob, "fax", target.Rights{}, alice)
	fax, _, err := alice.KeysOf("fax")
	alice.OK(err)
	speaker, server := alice.Dishonest()
	for _, c := range []struct {
		subject, file string
		size          int
	}{{"small fax", "a.png", 100}, {"small file", "a.zip", 100}, {"large fax", "a.png", 1 << 20}, {"large file", "a.zip", 1 << 20}} {
		// As a client would that knows nothing of media types.
		id := alice.Delivered(alice.Send(alice.Ctx, ua.Draft{To: []string{alice.Addr()}, Subject: c.subject, Attachments: uatest.Attach(c.file, uatest.Noise(c.size))}))
		sealed, key, err := alice.Sealed(id)
		alice.OK(err)
		posting := target.Posting{TISM: sealed, Box: target.Box{Key: key}, Home: "a.example", Time: tism.At(w.A.Now())}
		item := check.Must(fax.Append(posting, speaker))(t)
		check.Must(wire.Submit.Call(alice.Ctx, server, []wire.Post{{Item: item, Home: "b.example", Memo: []byte{0}}}))(t)
	}
	comesToHave([]*uatest.Device{bob}, ua.Refused, "small file", "large file")
	bob.Has("fax", "small fax", "large fax")
	check.Equal(t, "the whole fax was fetched", holdsBody(t, bob.Dir, bob.MustList("fax")[1].ID), false)
	bob.Another().Has("fax", "small fax", "large fax")
}
