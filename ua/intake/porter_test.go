package intake_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"testing"
	"testing/iotest"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/tism"
	"example.org/ums/ua/intake"
)

func TestASummaryReadsOnlyTheStart(t *testing.T) {
	text := "From: A <a@a.example>\nSubject: s\nContent-Type: image/png\n\n" + strings.Repeat("x", 4<<20)
	for origin, from := range map[tism.Origin]string{"": "", tism.Internet: "a@a.example"} {
		mail := strings.NewReader(text)
		summary, whole, err := intake.Summarise(mail, origin)
		if err != nil || summary != (tism.Summary{Type: tism.Mail, Subject: "s", Origin: origin, From: from}) || mail.Len() < 2<<20 {
			t.Fatalf("got %+v and %v, with %d bytes left", summary, err, mail.Len())
		}
		if string(check.Must(io.ReadAll(whole))(t)) != text {
			t.Error("the message has changed")
		}
	}
}

func newPorter(t *testing.T) intake.Porter {
	account, identity := keys.NewPhrase().Root().Account(0)
	certificate := keys.Certify(keys.NewSecret().Signer(), "alice@a.example", identity)
	return intake.Porter{Speaker: keys.NewSpeaker(certificate, account.Voice()), Scratch: t.TempDir()}
}

func TestAParcelOfAnySizeOpensAndLeavesNoFile(t *testing.T) {
	porter := newPorter(t)
	for _, size := range []int{0, tism.MaxSmall + 1, 16 * tism.ChunkSize, 18*tism.ChunkSize + 1} {
		mail := bytes.Repeat([]byte("x"), size)
		parcel := check.Must(porter.Seal(t.Context(), bytes.NewReader(mail), tism.Filed))(t)
		opened := check.Must(parcel.TISM.Open(parcel.Key))(t)
		if got := check.Must(io.ReadAll(opened.Body(parcel.Chunk)))(t); !bytes.Equal(got, mail) || opened.BodyHash != parcel.BodyHash {
			t.Errorf("%d bytes came back as %d", size, len(got))
		}
		if err := errors.Join(parcel.Close(), parcel.Close()); err != nil || len(check.Must(os.ReadDir(porter.Scratch))(t)) > 0 {
			t.Errorf("after %d bytes, a file is left, or: %v", size, err)
		}
	}
}

func TestSealingFailsWithItsInput(t *testing.T) {
	porter, mail := newPorter(t), "Subject: s\n\n"+strings.Repeat("x", 1000)
	// This reader fails once only, and then seems to end.
	if _, err := porter.Seal(t.Context(), iotest.TimeoutReader(strings.NewReader(mail)), tism.Internet); !errors.Is(err, iotest.ErrTimeout) {
		t.Errorf("with a broken reader, the error is %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := porter.Seal(ctx, strings.NewReader(mail), tism.Internet); !errors.Is(err, context.Canceled) {
		t.Errorf("once cancelled, the error is %v", err)
	}
}
