package ua

import (
	"bytes"
	"testing"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
)

func FuzzParcel(f *testing.F) {
	link := wire.JoinLink{Name: "alice", Secret: keys.NewSecret()}
	f.Add(codec.Encode(fullParcel(keys.NewPhrase().Root().Account(1))))
	f.Fuzz(func(t *testing.T, plain []byte) {
		sealed := link.Secret.Cipher("parcel").Seal(plain, []byte(link.Address()))
		if gift, err := openParcel(link, sealed); err == nil && !bytes.Equal(codec.Encode(gift), plain) {
			t.Error("a parcel was opened that does not encode back")
		}
	})
}
