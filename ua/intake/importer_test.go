package intake_test

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
	"example.org/ums/ua/intake"
	"example.org/ums/ua/office"
)

func join(t *testing.T, link wire.JoinLink) *ua.Agent {
	agent, _, err := ua.Join(t.Context(), t.TempDir(), link, ua.Options{})
	t.Cleanup(check.Must(agent, err)(t).Close)
	return agent
}

func start(t *testing.T) (*tatest.Server, *ua.Agent) {
	t.Parallel()
	server := tatest.Start(t, "a.example")
	return server, join(t, server.AddUser("alice"))
}

func run(t *testing.T, importer *intake.Importer, folder string, texts ...string) (_ intake.Totals, err error) {
	for _, text := range texts {
		if err == nil {
			err = importer.Add(t.Context(), intake.Message{Name: text[:min(len(text), 12)], Folder: folder, Mail: strings.NewReader(text)})
		}
	}
	err = errors.Join(err, importer.Finish(t.Context()))
	return importer.Totals(), err
}

func contents(t *testing.T, agent *ua.Agent, name ua.Folder) (texts []string) {
	check.OK(t, agent.Sync(t.Context()))
	for _, c := range check.Must(agent.Look(check.Must(agent.Folder(name))(t).ID, ua.Revision{}))(t).Copies {
		texts = append(texts, string(check.Must(io.ReadAll(check.Must(agent.Body(t.Context(), c.Message))(t)))(t)))
	}
	return texts
}

func numbered(count, size int) (texts []string) {
	for i := range count {
		texts = append(texts, fmt.Sprintf("Subject: %d\n\n%s", i, strings.Repeat("x", size)))
	}
	return texts
}

func TestNoDeviceImportsTwice(t *testing.T) {
	_, laptop := start(t)
	phone := join(t, check.Must(laptop.AddDevice(t.Context()))(t))
	// Several batches, with equal messages, and every way of holding a body.
	texts := slices.Concat(numbered(270, 10), numbered(2, 100<<10), numbered(1, 5<<20), numbered(3, 10))
	check.Must(run(t, check.Must(laptop.Importer())(t), "Work", texts[:100]...))(t)
	check.OK(t, laptop.RenameFolder("Work", "Job"))
	check.OK(t, errors.Join(laptop.Sync(t.Context()), phone.Sync(t.Context())))
	check.OK(t, phone.RenameFolder("Job", "Work"))

	if got := check.Must(run(t, check.Must(phone.Importer())(t), "work", texts...))(t); got != (intake.Totals{Imported: len(texts) - 100, Present: 100}) {
		t.Errorf("the totals are %+v", got)
	}
	if got := contents(t, phone, "Work"); !slices.Equal(got, texts) {
		t.Errorf("the folder has %d messages, or not in order; want %d", len(got), len(texts))
	}
	read := slices.Clone(texts)
	for i := range read {
		read[i] = "Status: RO\nX-Keywords: a\n b\n" + read[i]
	}
	if got := check.Must(run(t, check.Must(laptop.Importer())(t), "Work", read...))(t); got != (intake.Totals{Present: len(texts)}) {
		t.Errorf("with other flags in the headers, the totals are %+v", got)
	}
}

func TestAnOperatorImportsWithPostKeysAlone(t *testing.T) {
	server, alice := start(t)
	post := check.Must(office.Open(t.Context(), server.Agent().Console(), t.TempDir()))(t)
	received := time.Date(2011, 2, 3, 4, 5, 6, 0, time.FixedZone("", -7200))
	text := "From: Bob <bob@b.example>\n\n" + strings.Repeat("x", 100<<10)
	for _, want := range []intake.Totals{{Imported: 1}, {Present: 1}} {
		importer := check.Must(post.Importer(t.Context(), "alice"))(t)
		check.Must(0, errors.Join(
			importer.Add(t.Context(), intake.Message{Folder: "A/Bé", Flags: []string{`\Seen`}, Received: received, Mail: strings.NewReader(text)}),
			importer.KeepFolder(t.Context(), "Empty"), importer.Finish(t.Context()),
		))(t)
		if importer.Totals() != want {
			t.Errorf("the totals are %+v, want %+v", importer.Totals(), want)
		}
	}
	if got := contents(t, alice, "A/Bé"); !slices.Equal(got, []string{text}) || contents(t, alice, "Empty") != nil {
		t.Fatalf("the folder has %.40q", got)
	}
	c := check.Must(alice.Look(check.Must(alice.Folder("A/Bé"))(t).ID, ua.Revision{}))(t).Copies[0]
	m := check.Must(alice.Message(c.Message))(t)
	if c.Received.Format(time.RFC3339) != received.Format(time.RFC3339) || !m.Date.Equal(received) || !m.Has(ua.Seen) || m.From != "bob@b.example" || m.Trust == ua.Verified {
		t.Errorf("the copy is %+v of %+v", c, m)
	}
}

func TestAFullQuotaStopsAnImportThatCanGoOn(t *testing.T) {
	server, alice := start(t)
	texts := numbered(100, 30<<10)
	tatest.Operate(server, wire.SetQuota, wire.Account{Name: "alice", Quota: 2 << 20})
	first, err := run(t, check.Must(alice.Importer())(t), "inbox", texts...)
	if got := contents(t, alice, ua.Inbox); !errors.Is(err, wire.Full) || first.Imported == 0 || !slices.Equal(got, texts[:first.Imported]) {
		t.Fatalf("the import gave %+v and %v, and the inbox has %d", first, err, len(got))
	}
	tatest.Operate(server, wire.SetQuota, wire.Account{Name: "alice", Quota: 20 << 20})
	check.Must(run(t, check.Must(alice.Importer())(t), "inbox", texts...))(t)
	if got := contents(t, alice, ua.Inbox); !slices.Equal(got, texts) {
		t.Errorf("the inbox has %d of %d", len(got), len(texts))
	}
}

func TestAMessageThatBreaksOffIsLeftOut(t *testing.T) {
	_, alice := start(t)
	importer := check.Must(alice.Importer())(t)
	for _, size := range []int{10, 3 << 20} {
		broken := io.MultiReader(strings.NewReader(numbered(1, size)[0]), iotest.ErrReader(io.ErrUnexpectedEOF))
		if err := importer.Add(t.Context(), intake.Message{Folder: "inbox", Mail: broken}); !errors.Is(err, intake.ErrUnreadable) {
			t.Errorf("after %d bytes, the error is %v", size, err)
		}
	}
	huge := intake.Message{Folder: "inbox", Size: 3 << 30, Mail: strings.NewReader("")}
	if err := importer.Add(t.Context(), huge); !errors.Is(err, intake.ErrUnreadable) {
		t.Errorf("with 3 GiB, the error is %v", err)
	}
	check.Must(run(t, importer, "inbox", "Subject: whole\n"))(t)
	if got := contents(t, alice, ua.Inbox); len(got) != 1 {
		t.Errorf("the inbox has %.40q", got)
	}
}
