package compose_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

// A mishap stands in for one submission, which send passes on to the server.
type mishap func(send func() ([]byte, error)) ([]byte, error)

// unlucky is a line on which each mishap befalls the next submission.
type unlucky struct {
	wire.Line
	next chan mishap
}

func (l unlucky) Request(ctx context.Context, op string, body []byte) ([]byte, error) {
	if op == wire.Submit.Name {
		select {
		case befall := <-l.next:
			return befall(func() ([]byte, error) { return l.Line.Request(context.WithoutCancel(ctx), op, body) })
		default:
		}
	}
	return l.Line.Request(ctx, op, body)
}

// jinx puts Alice on such a line, with nothing left to tell her server.
func jinx(t *testing.T, w *uatest.World) chan mishap {
	next := make(chan mishap, 2)
	w.Alice.Deliver("Hello", w.Bob.Addr())
	w.Alice.MustSync()
	reopenOn(t, w, func(line wire.Line) wire.Line { return unlucky{line, next} })
	return next
}

var errTimeout = errors.New("timeout")

func spared(send func() ([]byte, error)) ([]byte, error) { return send() }

func requestLost(func() ([]byte, error)) ([]byte, error) { return nil, errTimeout }

func answerLost(send func() ([]byte, error)) ([]byte, error) {
	return nil, errors.Join(check.Err(send()), errTimeout)
}

// drain waits until Alice's server has passed on all that it has.
func drain(t *testing.T, w *uatest.World) {
	w.Alice.MustSync()
	check.Eventually(t, "the queue is empty", func() bool { return len(tatest.Operate(w.A, wire.Queue, nil)) == 0 })
}

const bareMail = "Subject: Plans\r\n\r\nNoon?\r\n"

var bulk = strings.Repeat("Text.\r\n", 20_000)

func TestNoOtherPassSubmitsWhatIsRefused(t *testing.T) {
	w := uatest.NewWorld(t)
	next := jinx(t, w)
	a := w.Alice
	loaded, refused, passed := make(chan struct{}), make(chan struct{}), make(chan error, 1)
	next <- func(func() ([]byte, error)) ([]byte, error) {
		next <- func(send func() ([]byte, error)) ([]byte, error) {
			close(loaded)
			<-refused
			return send()
		}
		go func() { passed <- a.Flush(a.Ctx) }()
		select {
		case <-loaded:
		case err := <-passed:
			<-next
			passed <- err
		}
		return nil, wire.DiskFull.Errorf("no room")
	}
	check.Is(t, "the submission", check.Err(a.SubmitText(uatest.FromAlice, w.Bob.Addr())), wire.DiskFull)
	close(refused)
	check.OK(t, <-passed)
	drain(t, w)
	w.Bob.Has(ua.Inbox, "Hello")
	a.Has(ua.Sent, "Hello")
}

func TestASecondTryArrivesOnce(t *testing.T) {
	for name, c := range map[string]struct {
		mail string
		// taken is when the server takes the first try: "at once", "late" or "never".
		taken string
		pause time.Duration
	}{
		"with its own Message-ID": {uatest.FromAlice, "at once", 4 * 24 * time.Hour},
		"with none":               {bareMail, "at once", 50 * time.Minute},
		"large":                   {bareMail + bulk, "at once", 0},
		"overtaking the first":    {uatest.FromAlice, "late", 0},
		"large, and overtaking":   {bareMail + bulk, "late", 0},
		"alone":                   {bareMail, "never", 0},
		"large, and alone":        {bareMail + bulk, "never", 0},
	} {
		t.Run(name, func(t *testing.T) {
			w := uatest.NewWorld(t)
			a, internet := w.Alice, uatest.OpenInternet(t, w.A)
			next := jinx(t, w)
			submit := func() (ua.Outgoing, error) { return a.SubmitText(c.mail, w.Bob.Addr(), "carol@c.example") }
			if len(c.mail) > len(bulk) && c.taken != "never" {
				next <- spared // It is told to upload the body.
			}
			late := func() ([]byte, error) { return nil, nil }
			next <- map[string]mishap{"at once": answerLost, "never": requestLost, "late": func(send func() ([]byte, error)) ([]byte, error) {
				late = send
				return nil, errTimeout
			}}[c.taken]
			check.Is(t, "the first try", check.Err(submit()), ua.ErrOffline)
			if c.pause > 0 {
				drain(t, w)
				w.A.Advance(c.pause)
				w.B.Advance(c.pause)
			}
			if c.taken != "late" {
				reopenOn(t, w, func(line wire.Line) wire.Line { return line })
			}

			id := a.Delivered(submit())
			check.OK(t, check.Err(late()))
			drain(t, w)
			w.Bob.Has(ua.Inbox, "Hello", "Plans")
			a.Has(ua.Sent, "Hello", "Plans")
			check.Equal(t, "the mail is whole", strings.HasSuffix(w.Bob.MustMail(id), c.mail), true)
			internet.Carried(t, "carol@c.example")

			a.Delivered(submit())
			w.Bob.Has(ua.Inbox, "Hello", "Plans", "Plans")
		})
	}
}

func TestOtherMailIsNoSecondTry(t *testing.T) {
	w := uatest.NewWorld(t)
	next := jinx(t, w)
	a, bob := w.Alice, w.Bob.Addr()
	next <- answerLost
	check.Is(t, "the first try", check.Err(a.SubmitText(bareMail, bob)), ua.ErrOffline)
	drain(t, w)
	a.Delivered(a.SubmitText(bareMail+"Or one?\r\n", bob))
	a.Delivered(a.SubmitText(bareMail, bob, a.Addr()))
	a.Delivered(a.Submit(a.Ctx, ua.Submission{To: []string{bob}, Mail: strings.NewReader(bareMail)}))
	w.A.Advance(61 * time.Minute)
	w.B.Advance(61 * time.Minute)
	a.Delivered(a.SubmitText(bareMail, bob))
	w.Bob.Has(ua.Inbox, "Hello", "Plans", "Plans", "Plans", "Plans", "Plans")
}

func TestTheSameMailSubmittedAtOnceArrivesAsOftenAsItIsConfirmed(t *testing.T) {
	w := uatest.NewWorld(t)
	w.Alice.Deliver("Hello", w.Bob.Addr())
	other := check.Must(ua.Open(w.Alice.Dir, w.Alice.Options()))(t)
	defer other.Close()
	var confirmed atomic.Int64
	submitBy := func(agents ...*ua.Agent) {
		var clients sync.WaitGroup
		for _, a := range agents {
			clients.Go(func() {
				_, err := a.Submit(t.Context(), ua.Submission{To: []string{w.Bob.Addr()}, Mail: strings.NewReader(bareMail)})
				if err == nil {
					confirmed.Add(1)
				} else if !errors.Is(err, wire.Unavailable) {
					t.Error(err)
				}
			})
		}
		clients.Wait()
	}
	submitBy(w.Alice.Agent, w.Alice.Agent, w.Alice.Agent)
	check.Equal(t, "confirmed by one process", confirmed.Load(), 3)
	submitBy(w.Alice.Agent, other)
	drain(t, w)
	w.Bob.Has(ua.Inbox, append([]string{"Hello"}, slices.Repeat([]string{"Plans"}, int(confirmed.Load()))...)...)
}

func TestASecondTryFilesOnce(t *testing.T) {
	w := uatest.NewWorld(t)
	next := jinx(t, w)
	a, phone := w.Alice, w.Alice.Another()
	inbox, fault := check.Must(a.Folder(ua.Inbox))(t).ID, wire.Unavailable.Errorf("the disk has failed")
	fail := func(mail string, taken bool) {
		a.MustSync()
		next <- func(send func() ([]byte, error)) ([]byte, error) {
			if taken {
				check.OK(t, check.Err(send()))
			}
			return nil, fault
		}
		check.Is(t, "the first try", check.Err(a.Append(a.Ctx, inbox, ua.Filing{Mail: strings.NewReader(mail)})), wire.Unavailable)
	}
	var want []string
	for _, text := range []string{"", bulk} {
		for _, taken := range []bool{true, false} {
			subject := fmt.Sprint(len(text), taken)
			mail := uatest.About(subject) + text
			fail(mail, taken)
			a.MustAppend(ua.Inbox, mail)
			want = append(want, subject)
			phone.Has(ua.Inbox, want...)
			check.Equal(t, "the mail", phone.MustMail(phone.MustList(ua.Inbox)[len(want)-1].ID) == mail, true)
		}
	}
	fail(uatest.About("Deleted"), true)
	a.MustSync()
	a.MustExpunge(ua.Inbox, a.Copies(ua.Inbox)[len(want)].Number)
	a.MustAppend(ua.Inbox, uatest.About("Deleted"))
	a.MustAppend(ua.Inbox, uatest.About("Deleted"))
	a.Has(ua.Inbox, append(want, "Deleted", "Deleted")...)
}
