package tism

import (
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/internal/codec"
	ft "example.org/ums/internal/formattest"
	"example.org/ums/keys"
)

var failures = map[string]error{"malformed": codec.ErrMalformed, "sealed": keys.ErrOpen, "signature": keys.ErrSignature, "body": ErrBody}

func TestSealingVectors(t *testing.T) {
	ft.Run(t, "sealing.txt", func(v ft.Vector) {
		author := keys.NewSpeaker(check.Sure(ft.Decoded[keys.Certificate](v.Bytes("certificate"))), keys.Secret(v.Bytes("voice")))
		draft := Draft{
			Summary: Summary{
				Type: Type(v.Text("type")), Subject: v.Text("subject"), Date: Time(v.Int("date")),
				MessageID: v.Text("message id"), Parent: v.Text("parent"), Preview: v.Text("preview"),
				Origin: Origin(v.Text("origin")), From: v.Text("from"),
			},
			Created: Time(v.Int("created")), Expires: Time(v.Int("expires")),
			Strategy: Strategy{Routine(v.Int("routine")), v.Bytes("strategy data")},
		}
		m := seal(draft, author, Key(v.Bytes("key")), counting(int(v.Int("size"))))
		v.WantBytes("envelope", codec.Encode(m.Envelope))
		v.WantText("id", m.ID().String())
	})
}

func TestOpeningVectors(t *testing.T) {
	ft.Run(t, "opening.txt", func(v ft.Vector) {
		var body []byte
		received, err := ft.Decoded[TISM](v.Bytes("tism"))
		if err == nil {
			body, err = message{TISM: &received}.read(Key(v.Bytes("key")))
		}
		if v.Accepted(err, failures) {
			v.WantText("id", received.ID().String())
			v.WantText("body", string(body))
		} else {
			check.Equal(v, "bytes read", len(body), 0)
		}
	})
}

func FuzzTISM(f *testing.F) {
	ft.FuzzObject(f, ft.Seeds(f, "opening.txt", "tism"), func(t *TISM) error { return check.Err(message{TISM: t}.read(key)) })
}

// FuzzHead is what an author can do, who seals whatever they like.
func FuzzHead(f *testing.F) {
	m := ofSize(1)
	ft.FuzzObject(f, [][]byte{check.Sure(key.head().Open(nil, 0, m.Head))}, func(signed *signedHead) error {
		m.Head = key.head().Seal(nil, 0, codec.Encode(signed))
		return check.Err(m.read(key))
	})
}

func FuzzID(f *testing.F) { ft.FuzzText(f, ParseID, ID.String, true, ofSize(0).ID().String()) }
