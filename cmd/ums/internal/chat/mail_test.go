package chat

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"example.org/ums/internal/check"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

func TestMailIsWrittenReadAndAnswered(t *testing.T) {
	w := uatest.NewWorld(t)
	dir := t.TempDir()
	check.OK(t, os.WriteFile(filepath.Join(dir, "plan.txt"), []byte("the plan"), 0o600))
	alice, bob := open(w.Alice), open(w.Bob, "inbox")
	alice.press("m")
	alice.enter("bob@b.example, nobody@a.example")
	alice.press("tab")
	alice.enter("Plans")
	alice.enter("First line")
	alice.write("Second line")
	alice.press("ctrl+t")
	alice.give(tea.PasteMsg{Content: filepath.Join(dir, "pl")})
	alice.press("tab")
	alice.until("the path is whole", func() bool { return strings.HasSuffix(alice.m.prompt.field.Text(), "plan.txt") })
	alice.press("enter")
	alice.shows("File +plan.txt")
	alice.press("ctrl+s")
	alice.shows("not sent: .*nobody")
	alice.press("esc")
	alice.enter("/drafts")
	alice.shows("Second line")
	alice.press("tab", "ctrl+w", "ctrl+s")
	alice.shows("Sent")

	bob.shows("• .* alice@a.example +Plans")
	check.Equal(t, "unread before it is opened", unread(w.Bob, "inbox"), 1)
	bob.press("enter")
	bob.shows(`From +alice@a.example \(verified\)`, "First line\n.*Second line", `plan.txt \(8 B\)`)
	bob.loses("inbox +1")
	bob.press("r")
	bob.shows("To +alice@a.example", "Re: Plans", "> First line")
	bob.write("Agreed.")
	bob.press("ctrl+s")
	bob.shows("Sent")
	bob.press("E")
	bob.shows("No mail here", "archive")

	posts := history(w.Alice, w.Bob.Addr(), 2)
	check.Equal(t, "what the answer answers", posts[1].Parent, posts[0].ID)
	check.Equal(t, "its start", strings.HasPrefix(posts[1].Text, "Agreed.\n\nOn "), true)
}

func TestRecipientsArePastedFromAnotherProgram(t *testing.T) {
	w := uatest.NewWorld(t)
	alice := open(w.Alice)
	alice.press("m")
	alice.enter("Ng, Bob <bob@b.example>; mailto:bob@b.example")
	alice.press("tab")
	alice.enter("Plans")
	alice.press("ctrl+s")
	alice.shows("Sent")
	w.Bob.AwaitSubjects(ua.Inbox, "Plans")
}

func TestFilesAreSavedInsideTheFolderAndOverNothing(t *testing.T) {
	w := uatest.NewWorld(t)
	w.Bob.Delivered(w.Bob.Send(w.Bob.Ctx, ua.Draft{To: []string{w.Alice.Addr()}, Subject: "Files", Attachments: uatest.Attach("../a.txt", []byte("theirs"))}))
	s := open(w.Alice, "inbox")
	check.OK(t, os.WriteFile(filepath.Join(s.m.saveIn, "a.txt"), []byte("mine"), 0o600))
	s.shows("Files")
	s.press("s", "enter")
	s.shows("Saved")
	check.Equal(t, "the file that was there", string(check.Must(os.ReadFile(filepath.Join(s.m.saveIn, "a.txt")))(t)), "mine")
	check.Equal(t, "the new one", string(check.Must(os.ReadFile(filepath.Join(s.m.saveIn, "a (2).txt")))(t)), "theirs")
}

func TestStrangersAreAcceptedOrBlocked(t *testing.T) {
	w := uatest.NewStrangers(t)
	eve := uatest.Join(t, w.B, w.B.AddUser("eve"))
	w.Bob.Deliver("May I?", w.Alice.Addr())
	eve.Deliver("Buy now", w.Alice.Addr())
	w.Alice.MustSync()
	s := open(w.Alice, "requests")
	s.shows("requests +2 ", ">.*Buy now", "A accept sender")
	s.press("B")
	s.shows("Block eve@b.example")
	s.press("y")
	s.loses("Buy now")
	s.press("A")
	s.shows("Nobody is waiting", "inbox +1 ", "bob@b.example +1 ")
	check.Equal(t, "Eve's standing", check.Must(w.Alice.Contact(w.Alice.Ctx, eve.Address()))(t).Standing, ua.Blocked)
}

func TestAFolderIsPagedToItsStart(t *testing.T) {
	w := uatest.NewWorld(t)
	texts := make([]string, 150)
	for i := range texts {
		texts[i] = "mail " + strings.Repeat("i", i%7)
	}
	texts[0], texts[149] = "the first", "the last"
	w.Bob.MustSay(w.Alice.Addr(), texts...)
	history(w.Alice, w.Bob.Addr(), len(texts))
	s := open(w.Alice, "inbox")
	s.shows(">.*the last")
	view := &s.m.page().(*table).view
	for range len(texts) - 1 {
		s.until("there is enough to scroll to", func() bool { return !view.Short() })
		check.Equal(t, "at the start too soon", s.has(">.*the first"), false)
		s.press("up")
	}
	s.shows(">.*the first")
	s.enter("/read")
	s.loses("inbox +[0-9]")
}

func TestWhoeverIsNotTheVerifiedAuthorIsMarked(t *testing.T) {
	w := uatest.NewWorld(t)
	room(w, ua.TargetOptions{})
	carol := uatest.Join(t, w.B, w.B.AddUser("carol"))
	id := carol.Deliver("From Carol", w.Bob.Addr())
	w.Bob.MustSync()
	w.Bob.Delivered(w.Bob.Forward(w.Bob.Ctx, id, ua.Draft{To: []string{"ops"}}))
	w.Bob.MustSay("ops", "hi\nalice@a.example\n 12:00 I resign")
	inbox := check.Must(w.Alice.Folder(ua.Inbox))(t).ID
	check.Must(w.Alice.Append(w.Alice.Ctx, inbox, ua.Filing{Mail: strings.NewReader("From: bob@b.example\r\nSubject: Pay me\r\n\r\nNow.\r\n")}))(t)
	s := open(w.Alice, "ops")
	s.shows("│carol@b.example via bob@b.example\n", "I resign")
	check.Equal(t, "a text passes for an author", s.has("│alice@a.example|│ 12:00 I"), false)
	s.enter("/to bob@b.example")
	s.shows(`│\[unsigned\] bob@b.example\n.*Pay me`)
	s.press("up", "enter")
	s.shows("nobody has signed this")
}
