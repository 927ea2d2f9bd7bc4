package office_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua"
	"example.org/ums/ua/intake"
	"example.org/ums/ua/office"
)

const header = "From: Zed <zed@far.example>\r\nSubject: a secret subject\r\n\r\n"

func (w *world) incoming(mail string, to ...string) office.Incoming {
	message := office.Incoming{From: "zed@far.example", Mail: strings.NewReader(mail)}
	for _, address := range to {
		message.To = append(message.To, check.Sure(w.Find(w.t.Context(), address, 0)))
	}
	return message
}

func TestFind(t *testing.T) {
	w := newWorld(t)
	w.server.AddUser("carol")
	for address, want := range map[string]string{
		"alice@a.example": "1", "ALICE@A.Example": "1", "alice+a+b@more.example": "1", "alice+@a.example": "1",
		`"alice"@a.example`: "1", `"alice+a b"@a.example`: "1", "alice+é@a.example": "1", "Support+x@more.example": "2",
		"Postmaster": "1", "postmaster@more.example": "1", "carol@a.example": "unavailable",

		"nobody@a.example": "not-found", "+alice@a.example": "not-found", "zoë@a.example": "not-found", `" alice"@a.example`: "not-found",
		"mailer-daemon@a.example": "not-found", "zed%far.example@a.example": "not-found", `"zed@far.example"@a.example`: "not-found",

		"alice": "denied", "": "denied", "@a.example": "denied", "alice@far.example": "denied", "zoë@far.example": "denied",
		"alice@sub.a.example": "denied", "alice@a.example@far.example": "denied", "zed@far.example@a.example": "denied",
		"alice@[127.0.0.1]": "denied", "alice+\r\nX: y@a.example": "denied", "alice+\xff@a.example": "denied",
		"alice+" + strings.Repeat("x", 600) + "@a.example": "denied",
	} {
		found, err := w.Find(t.Context(), address, 0)
		got := outcome(err)
		if err == nil {
			got = fmt.Sprint(len(found.Inboxes))
			check.Equal(t, "the address", found.Address, address)
			check.Equal(t, "the rights", found.Inboxes[0].Rights(), target.Rights{Post: true})
		}
		check.Equal(t, fmt.Sprintf("%.40q", address), got, want)
	}
	check.Equal(t, "the domains", fmt.Sprint(check.Sure(w.Domains(t.Context()))), "[a.example more.example]")
}

func TestEachUserGetsAMessageOnceAndSeesOnlyTheirAddresses(t *testing.T) {
	w := newWorld(t)
	message := w.incoming(header+"hello\r\n", "alice+private@a.example", "support@a.example", "support@a.example")
	message.From = "z\xffd@far.example"
	id := check.Sure(w.Deliver(t.Context(), message))
	for u, private := range map[*user]bool{&w.alice: true, &w.bob: false} {
		inbox := w.folder(*u, ua.Inbox)
		if len(inbox) != 1 {
			t.Fatalf("%s has %d messages", u.Address(), len(inbox))
		}
		check.Equal(t, "what is listed", fmt.Sprintln(inbox[0].ID, inbox[0].From, inbox[0].Subject, inbox[0].Trust), fmt.Sprintln(id, "zed@far.example", "a secret subject", ua.Unsigned))
		check.Equal(t, "the body", w.body(*u, id), header+"hello\r\n")
		check.Equal(t, "the private address is shown", strings.Contains(all(check.Sure(u.Mail(t.Context(), id))), "alice+private@"), private)
	}

	junk := w.incoming("not mail at all \x00", "bob@a.example")
	junk.Junk = true
	check.Sure(w.Deliver(t.Context(), junk))
	check.Equal(t, "junk", len(w.folder(w.bob, ua.Junk)), 1)
}

func TestALargeMessageLeavesNoPlaintext(t *testing.T) {
	w := newWorld(t)
	mail := header + lines(5<<20)
	id := check.Sure(w.Deliver(t.Context(), w.incoming(mail, "support@a.example")))
	w.folder(w.bob, ua.Inbox)
	check.Equal(t, "the body is whole", w.body(w.bob, id) == mail, true)
	err := filepath.WalkDir(w.server.Config.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			data := check.Sure(os.ReadFile(path))
			for _, plain := range []string{"quick brown", "secret subject", "zed@far"} {
				check.Equal(t, path+" shows "+plain, bytes.Contains(data, []byte(plain)), false)
			}
		}
		return err
	})
	check.Equal(t, "reading the server's files", err, nil)
}

func TestAFullMailbox(t *testing.T) {
	w := newWorld(t)
	const quota = 100 << 10
	tatest.Operate(w.server, wire.SetQuota, wire.Account{Name: "bob", Quota: quota})
	find := func(address string, size int64) string {
		_, err := w.Find(t.Context(), address, size)
		return outcome(err)
	}
	check.Equal(t, "a size that is too much for bob", find("bob@a.example", quota)+" "+find("support@a.example", quota), "full ok")
	_, err := w.Deliver(t.Context(), w.incoming(header+lines(quota), "bob@a.example"))
	check.Equal(t, "delivering it to him alone", outcome(err), "full")

	late := w.incoming(header, "alice@a.example", "bob@a.example")
	check.Sure(w.Deliver(t.Context(), w.incoming(header+lines(quota), "alice@a.example", "bob@a.example")))
	_, err = w.Deliver(t.Context(), late)
	check.Equal(t, "delivering once he has no room", outcome(err), "full")
	check.Equal(t, "finding then", find("bob@a.example", 0)+" "+find("support@a.example", 0)+" "+find("alice@a.example", 0), "full full ok")
	check.Equal(t, "messages", [2]int{len(w.folder(w.alice, ua.Inbox)), len(w.folder(w.bob, ua.Inbox))}, [2]int{1, 1})

	w.server.Config.Headroom = 1 << 62
	w.server.Restart()
	check.Equal(t, "finding on a full disk", find("alice@a.example", 0), "disk-full")
}

func TestWhatIsNotDelivered(t *testing.T) {
	w := newWorld(t)
	deliver := func(message office.Incoming) error {
		_, err := w.Deliver(t.Context(), message)
		return err
	}
	errCut := errors.New("cut off")
	for _, size := range []int{0, 3 << 20} {
		cut := w.incoming(header+lines(size), "alice@a.example")
		cut.Mail = io.MultiReader(cut.Mail, iotest.ErrReader(errCut))
		check.Equal(t, "a message that is cut off", errors.Is(deliver(cut), errCut), true)
	}
	check.Equal(t, "no recipient", outcome(deliver(w.incoming(header))), "invalid")

	tagged, crowd := w.incoming(header, "alice@a.example"), w.incoming(header, "alice@a.example")
	for n := range office.MaxInboxes {
		tagged.To = append(tagged.To, office.Addressee{Address: fmt.Sprintf("alice+%0200d@a.example", n), Inboxes: tagged.To[0].Inboxes})
		crowd.To = append(crowd.To, office.Addressee{Inboxes: []*target.Access{{ID: target.ID{byte(n)}}}})
	}
	check.Equal(t, "too many addresses", outcome(deliver(tagged)), "too-large 5.5.3")
	check.Equal(t, "too many users", outcome(deliver(crowd)), "too-large 5.5.3")
	check.Equal(t, "messages", len(w.folder(w.alice, ua.Inbox)), 0)
}

func TestAnImportCanBeRepeated(t *testing.T) {
	w := newWorld(t)
	for _, want := range []intake.Totals{{Imported: 2}, {Present: 2}} {
		importer := check.Sure(w.Importer(t.Context(), "alice"))
		for _, size := range []int{10, 100 << 10} {
			check.Equal(t, "adding", importer.Add(t.Context(), intake.Message{Folder: "Old/2019", Mail: strings.NewReader(header + lines(size))}), nil)
		}
		check.Equal(t, "finishing", importer.Finish(t.Context()), nil)
		check.Equal(t, "totals", importer.Totals(), want)
	}
	check.Equal(t, "messages", len(w.folder(w.alice, "Old/2019")), 2)
	_, err := w.Importer(t.Context(), keys.Name("nobody"))
	check.Equal(t, "importing for nobody", outcome(err), "not-found")
}
