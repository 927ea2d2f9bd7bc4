package compose_test

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua"
	"example.org/ums/ua/letter"
	"example.org/ums/ua/uatest"
)

// share makes a target, which a guest joins under a name of their own, or its own.
func share(owner *uatest.Device, kind target.Kind, name string, guest *uatest.Device, as string) {
	owner.T.Helper()
	check.Must(owner.NewTarget(kind, name, ua.TargetOptions{}))(owner.T)
	check.Must(guest.Accept(guest.Ctx, check.Must(owner.Invite(owner.Ctx, name, target.Rights{}))(owner.T), as))(owner.T)
}

// latest returns the last copy in a folder, as a mail client gets it.
func latest(d *uatest.Device, folder ua.Folder) (string, letter.Header) {
	d.T.Helper()
	d.MustSync()
	copies := d.Copies(folder)
	mail := string(check.Must(io.ReadAll(check.Must(d.MailOf(d.Ctx, copies[len(copies)-1]))(d.T)))(d.T))
	return mail, check.Must(letter.Summarise(strings.NewReader(mail)))(d.T).Header
}

func answer(to string, parent letter.Header) string {
	return fmt.Sprintf("To: %s\r\nSubject: Re: %s\r\nIn-Reply-To: <%s>\r\n\r\nYes\r\n", to, parent.Subject, parent.MessageID)
}

func TestAReplyAddressServesAllMembersAcrossARotation(t *testing.T) {
	w := uatest.NewWorld(t)
	alice, bob := w.Alice, w.Bob
	share(alice, target.Room, "ops", bob, "Their Ops")
	check.Must(bob.NewTarget(target.Room, "ops", ua.TargetOptions{}))(t)
	alice.Delivered(check.Must(alice.SendTexts(alice.Ctx, []string{"ops"}, "", "Disk full"))(t)[0], nil)
	before, line := latest(alice, "ops")
	check.Must(alice.Rotate(alice.Ctx, "ops"))(t)
	alice.Reopen()
	after, _ := latest(alice, "ops")
	check.Equal(t, "the line", after, before)

	_, seen := latest(bob, "Their Ops")
	check.Equal(t, "the address", seen.ReplyTo[0].Address, line.ReplyTo[0].Address)
	bob.Delivered(bob.SubmitText(answer(line.ReplyTo[0].Address, line), strings.ToUpper(line.ReplyTo[0].Address)))
	bob.Delivered(bob.SubmitText("To: their-ops@ums.invalid\r\nSubject: New\r\n\r\nHi", "their-ops@ums.invalid"))
	bob.Deliver("By command", line.ReplyTo[0].Address)
	alice.Has("ops", "", "Re: Disk full", "New", "By command")
	bob.Has("ops")
	bob.Has(ua.Sent)

	alice.Delivered(alice.Reply(alice.Ctx, alice.MustList("ops")[0].ID, ua.Draft{}))
	_, reply := latest(bob, "Their Ops")
	check.Same(t, "the thread", []string{reply.Subject, reply.InReplyTo}, []string{"Re: Disk full", line.MessageID})
}

func TestATargetsAddressStaysInside(t *testing.T) {
	w := uatest.NewWorld(t)
	net := uatest.OpenInternet(t, w.A)
	share(w.Alice, target.Group, "ops", w.Bob, "")
	share(w.Bob, target.Blog, "diary", w.Alice, "")
	w.Alice.Delivered(w.Alice.SubmitText("To: Carol <carol@c.example>, ops <ops@ums.invalid>\r\nCc: OPS@ums.invalid\r\nSubject: Both\r\n\r\nHi", "ops@ums.invalid", "carol@c.example"))
	if out := net.Carried(t, "carol@c.example"); strings.Contains(out, "invalid") || !strings.Contains(out, "To: Carol <carol@c.example>\r\n") {
		t.Errorf("the internet got %q", out)
	}
	w.Bob.Has("ops", "Both")

	w.Bob.Deliver("Today", "diary")
	_, entry := latest(w.Alice, "diary")
	check.Equal(t, "a blog's Reply-To fields", len(entry.ReplyTo), 0)
	w.Alice.OK(w.Alice.CloseTarget("ops"))
	for to, want := range map[string]error{
		"diary@ums.invalid": wire.Denied, "ops@ums.invalid": wire.Denied, "other@ums.invalid": wire.NotFound,
		"aaaa@reply.ums.invalid": wire.NotFound, "ops@x.ums.invalid.": wire.NotFound, "ops@ｕｍｓ.invalid": wire.Invalid,
	} {
		if _, err := w.Alice.SubmitText("Subject: No\r\n\r\n", to); !errors.Is(err, want) || !errors.Is(w.Alice.CheckRecipient(w.Alice.Ctx, to), want) {
			t.Errorf("%s gave %v, want %v", to, err, want)
		}
	}
	net.Carried(t, "carol@c.example")
}

func TestNoSenderLeadsAnAnswerIntoATarget(t *testing.T) {
	w := uatest.NewWorld(t)
	alice, bob := w.Alice, w.Bob
	share(alice, target.Room, "ops", bob, "")
	share(alice, target.Room, "board", bob, "")
	bob.Deliver("Hello", "ops")
	_, post := latest(alice, "ops")
	ops := post.ReplyTo[0].Address
	for to, folder := range map[string]ua.Folder{alice.Addr(): ua.Inbox, "board": "board"} {
		bait := fmt.Sprintf("From: bob@b.example\r\nReply-To: Bob <%s>\r\nCc: ops@ums.invalid\r\nMessage-ID: <%s@b.example>\r\nSubject: Between us\r\n\r\n?", ops, folder)
		id := bob.Delivered(bob.SendRaw(bob.Ctx, []string{to}, strings.NewReader(bait)))
		_, shown := latest(alice, folder)
		if all := fmt.Sprint(shown.ReplyTo, shown.To, shown.Cc); strings.Contains(all, ops) || strings.Contains(all, "ops@") {
			t.Errorf("in %s an answer would go to %s", folder, all)
		}
		for _, lure := range []string{ops, "ops@ums.invalid"} {
			check.Is(t, "an answer to "+lure, check.Err(alice.SubmitText(answer(lure, shown), lure)), wire.Denied)
		}
		alice.Delivered(alice.ReplyAll(alice.Ctx, id, ua.Draft{}))
	}
	bob.Has("ops", "Hello")
}

// The lure may be in an attached message, another account or a link, where nothing renames it.
func TestAnAnswerGoesByNameOnlyToWhereItsParentIs(t *testing.T) {
	w := uatest.NewWorld(t)
	alice, bob := w.Alice, w.Bob
	share(bob, target.Room, "ops", alice, "")
	const ops = "ops@ums.invalid"
	for _, header := range []string{"Subject: Salary\r\nIn-Reply-To: <unknown@c.example>", "Subject: Re: Salary", "Subject: AW: Fwd: Salary"} {
		check.Is(t, header, check.Err(alice.SubmitText(header+"\r\n\r\nSecret", ops)), wire.Denied)
	}
	bob.Deliver("Gone", "ops")
	_, gone := latest(alice, "ops")
	alice.MustExpunge("ops", alice.Numbers("ops")...)
	alice.Delivered(alice.SubmitText(answer("ops:;", gone), gone.ReplyTo[0].Address))
	alice.Delivered(alice.SubmitText("Subject: [Fwd: News]\r\nReferences: <unknown@c.example>\r\n\r\nSee", ops))

	// The first of a series has not come back from the room when the second is sent.
	w.B.Door.Cut()
	first := check.Must(alice.SubmitText("Subject: 0/1\r\nMessage-ID: <0@a.example>\r\n\r\n", ops))(t)
	second := check.Must(alice.SubmitText("Subject: 1/1\r\nIn-Reply-To: <0@a.example>\r\n\r\n", ops))(t)
	w.B.Door.Heal()
	alice.Delivered(first, nil)
	alice.Delivered(second, nil)
	bob.Has("ops", "Gone", "Re: Gone", "[Fwd: News]", "0/1", "1/1")
}

func TestAPostWithAFaultyHeaderHasItsOwnOutline(t *testing.T) {
	w := uatest.NewWorld(t)
	alice, bob := w.Alice, w.Bob
	share(bob, target.Room, "ops", alice, "")
	for _, text := range []string{"Hi", strings.Repeat("line\r\n", 20_000)} {
		bob.Delivered(bob.SendRaw(bob.Ctx, []string{"ops"}, strings.NewReader("From: bob@b.example\r\nno field\r\nFollowup-To: x\r\n\r\n"+text)))
		whole, _ := latest(alice, "ops")
		copies := alice.Copies("ops")
		got, want := check.Must(alice.OutlineOf(alice.Ctx, copies[len(copies)-1]))(t), check.Must(letter.Outline(strings.NewReader(whole)))(t)
		check.Same(t, "where its body lies", []int64{got.Body, got.End}, []int64{want.Body, want.End})
	}
}

func TestPrivateMailThatIsAlsoPostedIsAnsweredByFolder(t *testing.T) {
	w := uatest.NewWorld(t)
	alice, bob := w.Alice, w.Bob
	share(alice, target.Room, "ops", bob, "")
	id := bob.Deliver("Secret", "ops")
	posted, _ := latest(alice, "ops")
	bob.MustSync()
	bob.Delivered(bob.Forward(bob.Ctx, id, ua.Draft{To: []string{alice.Addr()}}))
	private, header := latest(alice, ua.Inbox)
	check.Equal(t, "Reply-To fields in the inbox", len(header.ReplyTo), 0)
	check.Equal(t, "the post's", strings.Contains(posted, "Reply-To: ops <"), true)

	// A client that copies a message keeps the bytes that it has.
	for _, c := range []struct {
		from, to ua.Folder
		want     string
	}{{"ops", ua.Archive, posted}, {ua.Inbox, "ops", private}, {ua.Archive, ua.Inbox, posted}} {
		check.Must(alice.CopyTo(alice.Ctx, alice.MustFolder(c.from).ID, alice.Numbers(c.from)[:1], alice.MustFolder(c.to).ID))(t)
		got, _ := latest(alice, c.to)
		check.Equal(t, "the copy in "+string(c.to), got, c.want)
	}
}

func TestFilingInATargetsFolderPublishesNothing(t *testing.T) {
	w := uatest.NewWorld(t)
	alice, bob := w.Alice, w.Bob
	share(alice, target.Group, "ops", bob, "")
	share(alice, target.Digest, "best", bob, "")
	alice.OK(alice.Follow("best", "ops", true))
	alice.Deliver("Post", "ops")
	for _, subject := range []string{"Copied", "Moved", "Filed"} {
		bob.Deliver(subject, alice.Addr())
	}
	alice.MustSync()
	inbox, ops, numbers := alice.MustFolder(ua.Inbox).ID, alice.MustFolder("ops").ID, alice.Numbers(ua.Inbox)
	alice.MustExpunge("ops", alice.Numbers("ops")...)
	check.Must(alice.CopyTo(alice.Ctx, inbox, numbers[:1], ops))(t)
	check.Must(alice.MoveTo(alice.Ctx, inbox, numbers[1:2], ops))(t)
	alice.OK(alice.Move("ops", alice.MustList(ua.Inbox)[1].ID))
	alice.MustAppend("ops", "To: ops@ums.invalid\r\nSubject: Appended\r\n\r\nHi")
	alice.Has("ops", "Copied", "Moved", "Filed", "Appended")
	check.Equal(t, "any passes for a post", slices.ContainsFunc(alice.Copies("ops"), func(c ua.Copy) bool { return c.PostedIn() != "" }), false)
	alice.MustSync()
	bob.Has("ops", "Post")
	bob.Has("best", "Post")
}

func TestAClientsCopyOfAPostIsNotDoubled(t *testing.T) {
	w := uatest.NewWorld(t)
	alice := w.Alice
	share(w.Bob, target.Room, "ops", alice, "")
	alice.KeepRunning()
	for _, folder := range []ua.Folder{ua.Sent, "ops"} {
		mail := fmt.Sprintf("To: ops@ums.invalid\r\nSubject: %s\r\nMessage-ID: <%[1]s@a.example>\r\nDate: %s\r\n\r\nHi", folder, time.Now().Format(time.RFC1123Z))
		sent, err := alice.SubmitText(mail, "ops@ums.invalid")
		number := alice.MustAppend(folder, mail, ua.Seen)
		alice.Delivered(sent, err)
		check.Equal(t, "the number is in use", slices.Contains(alice.Numbers(folder), number), true)
	}
	alice.Has(ua.Sent, "sent")
	alice.Has("ops", "sent", "ops")
	w.Bob.Has("ops", "sent", "ops")
}

func TestAForumIsListedWithoutItsBodies(t *testing.T) {
	w := uatest.NewWorld(t)
	alice, bob := w.Alice, w.Bob
	share(bob, target.Forum, "forum", alice, "")
	bob.Delivered(bob.Send(bob.Ctx, ua.Draft{To: []string{"forum"}, Subject: "Photo", Text: strings.NewReader("Look"), Attachments: uatest.Attach("grün.jpg", uatest.Noise(700_000))}))
	bob.Delivered(check.Must(bob.SendTexts(bob.Ctx, []string{"forum"}, "Log", strings.Repeat("line\n", 20_000)))(t)[0], nil)
	alice.Has("forum", "Photo", "Log")
	for _, c := range alice.Copies("forum") {
		w.A.Door.Cut()
		size, outline := check.Must(alice.MailSize(alice.Ctx, c))(t), check.Must(alice.OutlineOf(alice.Ctx, c))(t)
		header := check.Must(io.ReadAll(check.Must(alice.HeaderOf(alice.Ctx, c))(t)))(t)
		w.A.Door.Heal()
		alice.Reopen()
		whole := string(check.Must(io.ReadAll(check.Must(alice.MailOf(alice.Ctx, c))(t)))(t))
		check.Equal(t, "the size", size, int64(len(whole)))
		check.Equal(t, "the header", string(header), whole[:strings.Index(whole, "\r\n\r\n")+4])
		if want := check.Must(letter.Outline(strings.NewReader(whole)))(t); !reflect.DeepEqual(outline, want) {
			t.Errorf("the outline is %+v, want %+v", outline, want)
		}
		check.Equal(t, "the body bears it out", reflect.DeepEqual(check.Must(alice.PartsOf(alice.Ctx, c))(t), outline), true)
	}
}
