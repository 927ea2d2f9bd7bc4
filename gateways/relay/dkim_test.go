package relay_test

import (
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/emersion/go-msgauth/dkim"

	"example.org/ums/gateways/relay"
	"example.org/ums/internal/check"
	"example.org/ums/ua/letter"
)

func (w *world) verifies(mail string) bool {
	name, record := relay.RecordPrefix+"a.example", w.config.Key.Record()
	results, err := dkim.VerifyWithOptions(strings.NewReader(mail), &dkim.VerifyOptions{
		LookupTXT: func(asked string) ([]string, error) { return map[string][]string{name: {record}}[asked], nil },
	})
	return err == nil && len(results) > 0 && results[0].Err == nil && results[0].Domain == "a.example"
}

func (w *world) signed(text string) string {
	mx := w.exchanger(script{})
	w.carry(message(text, "bob@b.example"), "sent")
	return mx.received(w.t, 1)[0]
}

func TestASignatureSurvivesOnlyHarmlessChanges(t *testing.T) {
	w := newWorld(t)
	mail := w.signed(hello)
	for changed, want := range map[string]bool{
		mail: true,
		"Received: by a smarthost\r\nMessage-ID: <1@a.example>\r\n" + mail + "\r\n": true,
		strings.Replace(mail, "Subject: Hello", "subject:\r\n\tHello ", 1):          true,
		"From: boss@a.example\r\n" + mail:                                           false,
		"Subject: Pay now\r\n" + mail:                                               false,
		mail + "P.S.\r\n":                                                           false,
	} {
		if w.verifies(changed) != want {
			t.Errorf("want verified = %t for %q", want, changed)
		}
	}
}

func TestOddMailIsSignedAsItWasChecked(t *testing.T) {
	const from = "From: alice@a.example\r\n"
	for name, c := range map[string]struct{ text, want string }{
		"no body":         {from, from + "\r\n"},
		"an empty body":   {from + "\r\n", from + "\r\n"},
		"no blank line":   {from + "Dear Bob\r\n", from + "\r\nDear Bob\r\n"},
		"a hidden author": {from + "junk\r\nFrom: boss@a.example\r\n\r\nPay.\r\n", from + "\r\njunk\r\nFrom: boss@a.example\r\n\r\nPay.\r\n"},
		"not text":        {from + "Subject: \xff\xfe\r\n\r\n\x00\xff\r\n", from + "Subject: \xff\xfe\r\n\r\n\x00\xff\r\n"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			if got := w.signed(c.text); !w.verifies(got) || !strings.HasSuffix(got, "\r\n"+c.want) {
				t.Errorf("got %q", got)
			}
		})
	}
}

func TestEverySampleIsSigned(t *testing.T) {
	samples, _ := filepath.Glob("../../ua/letter/testdata/*.eml")
	if len(samples) == 0 {
		t.Fatal("no samples")
	}
	for _, path := range samples {
		t.Run(filepath.Base(path), func(t *testing.T) {
			w := newWorld(t)
			file, err := os.Open(path)
			check.OK(t, err)
			defer file.Close()
			text, err := io.ReadAll(letter.StrictCRLF(file))
			check.OK(t, err)
			if got := w.signed(string(text)); !w.verifies(got) {
				t.Errorf("no good signature on %.1000q", got)
			}
		})
	}
}

func TestAHugeHeaderIsRefusedForGood(t *testing.T) {
	w := newWorld(t)
	w.exchanger(script{})
	w.carry(message(strings.Repeat("X-Long: header\r\n", 1<<17)+hello, "bob@b.example"), "too-large 5.3.4")
}

func TestThoseWhoMakeAKeyAtOnceGetTheSame(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	var records [3]string
	var making sync.WaitGroup
	for i := range records {
		making.Go(func() {
			if key, err := relay.LoadKey(dir); err != nil {
				t.Error(err)
			} else {
				records[i] = key.Record()
			}
		})
	}
	making.Wait()
	if records[0] != records[1] || records[0] != records[2] {
		t.Errorf("got %q", records)
	}
	files, err := os.ReadDir(dir)
	check.OK(t, err)
	info, err := files[0].Info()
	check.OK(t, err)
	if len(files) != 1 || runtime.GOOS != "windows" && info.Mode() != 0o600 {
		t.Errorf("left %v, the first with mode %v", files, info.Mode())
	}
}

func TestADamagedKeyIsNotReplaced(t *testing.T) {
	dir := t.TempDir()
	check.OK(t, os.WriteFile(filepath.Join(dir, relay.KeyFile), nil, 0o600))
	if _, err := relay.LoadKey(dir); err == nil || !strings.Contains(err.Error(), "backup") {
		t.Errorf("got %v", err)
	}
}
