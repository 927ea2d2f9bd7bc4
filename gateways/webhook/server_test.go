package webhook

import (
	"bytes"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/inlet"
	"example.org/ums/ua/uatest"
)

// stand is a target of alice's called ops, with a hook called sms.
type stand struct {
	*uatest.World
	t       *testing.T
	handler http.Handler
	hook    ua.Hook
	url     string
	now     time.Time
}

func newStand(t *testing.T, kind target.Kind, options ua.TargetOptions) *stand {
	s := &stand{World: uatest.NewWorld(t), t: t, now: time.Now()}
	hooks := check.Must(inlet.Open(t.Context(), s.A, t.TempDir()))(t)
	s.handler = New(Config{Inlet: hooks, Log: slog.New(slog.DiscardHandler), Now: func() time.Time { return s.now }})
	check.Must(s.Alice.NewTarget(kind, "ops", options))(t)
	s.add("SMS")
	return s
}

func (s *stand) add(label string) {
	hook, token, err := s.Alice.AddHook(s.Alice.Ctx, "ops", label)
	check.OK(s.t, err)
	s.hook, s.url = hook, URL("https://a.example", token)
}

// admitBob has bob, at the other server, read the target.
func (s *stand) admitBob() {
	check.Must(s.Bob.Accept(s.Bob.Ctx, check.Sure(s.Alice.Invite(s.Alice.Ctx, "ops", target.Rights{Read: true})), "ops"))(s.t)
}

func (s *stand) request(mediaType, body, key string) *http.Request {
	r := httptest.NewRequest(http.MethodPost, s.url, strings.NewReader(body))
	r.Header.Set("Content-Type", mediaType)
	r.Header.Set("Idempotency-Key", key)
	return r
}

func (s *stand) do(r *http.Request) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	s.handler.ServeHTTP(w, r)
	return w
}

func (s *stand) post(mediaType, body, key string) tism.ID {
	s.t.Helper()
	w := s.do(s.request(mediaType, body, key))
	if w.Code != http.StatusOK {
		s.t.Fatalf("%d %s", w.Code, w.Body)
	}
	return check.Must(tism.ParseID(w.Header().Get("X-UMS-ID")))(s.t)
}

func (s *stand) wantRefusal(r *http.Request, status int, reason string) {
	s.t.Helper()
	if w := s.do(r); w.Code != status || !strings.Contains(w.Body.String(), reason) {
		s.t.Errorf("got %d %s, want %d and %q", w.Code, w.Body, status, reason)
	}
}

func TestAPostIsUnsignedAndFromItsHook(t *testing.T) {
	s := newStand(t, target.Room, ua.TargetOptions{})
	s.admitBob()
	id := s.post("message/rfc822", "From: Alice <alice@a.example>\nSender: alice@a.example\nReply-To: eve@e.example\nMessage-ID: <1@a.example>\n"+
		"X-UMS-Signer: alice@a.example (verified)\nSubject: =?utf-8?q?Caf=C3=A9?=\nContent-Type: text/plain; charset=iso-8859-1\n\nPay caf\xe9.\n", "")
	for _, reader := range []*uatest.Device{s.Alice, s.Bob} {
		reader.Has("ops", "Café")
		m := reader.MustMessage(id)
		check.Equal(t, "the message", string(m.From)+" "+string(m.Trust)+" "+m.Preview, "sms@webhook.invalid unsigned Pay café.")
		mail := strings.Replace(reader.MustMail(id), "X-Original-From: Alice <alice@a.example>", "", 1)
		if strings.Contains(mail, "alice@") || strings.Contains(mail, "eve@") || strings.Contains(mail, "<1@") {
			t.Errorf("the mail names another sender:\n%s", mail)
		}
	}
	if _, err := s.Bob.Reply(s.Bob.Ctx, id, ua.Draft{}); err == nil || !strings.Contains(err.Error(), "takes no answers") {
		t.Errorf("an answer to the hook gives %v", err)
	}
	s.wantRefusal(s.request("message/rfc822", "No header.\n", ""), http.StatusBadRequest, "header fields")
}

func TestARetryPostsNothing(t *testing.T) {
	s := newStand(t, target.Mailbox, ua.TargetOptions{})
	large := field("subject", "Large") + file("a.bin", bytesType, string(uatest.Noise(600<<10))) + end
	ids := make([]string, 4)
	var callers sync.WaitGroup
	for i := range ids {
		callers.Go(func() { ids[i] = s.do(s.request(multipartType, large, "k")).Header().Get("X-UMS-ID") })
	}
	callers.Wait()
	const sms = "AccountSid=AC1&MessageSid=SM1&From=1&Body=Hi"
	first := s.post(formType, sms, "")
	s.Alice.Has("ops", "Large", "From 1")
	s.Alice.OK(s.Alice.Remove(first))
	check.Must(s.Alice.Rotate(s.Alice.Ctx, "ops"))(t)
	s.A.Restart()

	id := s.post(multipartType, large, `"k"`)
	check.Same(t, "the ids", ids, []string{id.String(), id.String(), id.String(), id.String()})
	check.Equal(t, "after a deletion, a rotation and a restart", s.post(formType, sms+"&Attempt=2", ""), first)
	check.Equal(t, "what that provider is told", s.do(s.request(formType, sms, "")).Body.String(), "<Response/>\n")
	s.wantRefusal(s.request("text/plain", "Other", "k"), http.StatusUnprocessableEntity, "another message")
	s.post(formType, "MessageSid=SM1&From=2&Body=Other", "")
	s.post(formType, "subject=Twice", "")
	s.post(formType, "subject=Twice", "")
	s.Alice.Has("ops", "Large", "From 2", "Twice", "Twice")
	check.Equal(t, "the file", bytes.Equal(s.Alice.Attachments(id)["a.bin"], uatest.Noise(600<<10)), true)
}

func TestAHookOutlastsRotationsAndEndsAtOnce(t *testing.T) {
	s := newStand(t, target.Room, ua.TargetOptions{})
	phone := s.Alice.Another()
	check.Must(phone.Rotate(phone.Ctx, "ops"))(t)
	s.post(formType, "subject=Rotated", "")
	s.Alice.Has("ops", "Rotated")
	check.Is(t, "a label twice", addErr(s.Alice, "ops", "sms"), wire.Exists)
	check.Is(t, "a bad label", addErr(s.Alice, "ops", "a@b"), wire.Invalid)
	s.admitBob()
	check.Is(t, "a member's", addErr(s.Bob, "ops", ""), target.ErrNotOwner)

	restore := uatest.BackUp(t, s.A)
	s.Alice.OK(s.Alice.RemoveHook(s.Alice.Ctx, s.hook))
	phone.MustSync()
	s.wantRefusal(s.request("text/plain", "Late", ""), http.StatusNotFound, "no such hook")
	restore()
	check.Eventually(t, "a restored server hears of the removal", func() bool {
		return phone.Sync(phone.Ctx) == nil && s.do(s.request("text/plain", "", "")).Code == http.StatusNotFound
	})

	s.add("")
	check.Equal(t, "the usual label", s.hook.Label, "script")
	s.Alice.OK(s.Alice.CloseTarget("ops"))
	s.Alice.MustSync()
	s.wantRefusal(s.request("text/plain", "Late", ""), http.StatusGone, "closed")
	check.Must(s.Alice.DestroyTarget(s.Alice.Ctx, "ops"))(t)
	s.Alice.MustSync()
	s.wantRefusal(s.request("text/plain", "Late", ""), http.StatusNotFound, "no such hook")
}

func TestNewKeysVoidEveryHook(t *testing.T) {
	s := newStand(t, target.Room, ua.TargetOptions{})
	alice, stolen := s.Alice, s.Alice.Another()
	_, token, err := stolen.AddHook(stolen.Ctx, "ops", "thief")
	check.OK(t, err)
	wantVoid := func() {
		t.Helper()
		for _, url := range []string{s.url, URL("https://a.example", token)} {
			s.wantRefusal(httptest.NewRequest(http.MethodPost, url, strings.NewReader("Late")), http.StatusNotFound, "no such hook")
		}
	}
	restore := uatest.BackUp(t, s.A)
	alice.Close()
	alice.Agent = check.Must(ua.RevokeAndRotate(alice.Ctx, alice.Dir, stolen.DeviceName(), alice.Phrase, alice.Options()))(t)
	wantVoid()
	restore()
	check.Eventually(t, "a restored server hears of it", func() bool {
		return alice.Sync(alice.Ctx) == nil && s.do(s.request("text/plain", "", "")).Code == http.StatusNotFound
	})
	wantVoid()

	s.add("sms")
	s.post(formType, "subject=Anew", "")
	var hooks []string
	for _, h := range check.Must(alice.Hooks())(t) {
		hooks = append(hooks, fmt.Sprint(h.Label, " ", h.Void))
	}
	check.Same(t, "which are void", hooks, []string{"sms false", "thief true"})
}

func addErr(d *uatest.Device, name, label string) error {
	_, _, err := d.AddHook(d.Ctx, name, label)
	return err
}

func TestAPostReachesAHomeElsewhereAndWaitsOutARotation(t *testing.T) {
	s := newStand(t, target.Group, ua.TargetOptions{})
	check.Must(s.Alice.SetTarget("ops", target.Change{Home: "b.example"}))(t)
	s.Alice.MustSync()
	check.Must(s.Alice.Canvass(s.Alice.Ctx, "ops"))(t)
	s.admitBob()
	id := s.post(multipartType, file("a.bin", bytesType, string(uatest.Noise(100<<10)))+end, "")
	check.Eventually(t, "bob has it", func() bool { s.Bob.MustSync(); return len(s.Bob.MustList("ops")) == 1 })
	check.Equal(t, "the file", len(s.Bob.Attachments(id)["a.bin"]), 100<<10)

	s.Peering.Cut()
	if _, err := s.Alice.Rotate(s.Alice.Ctx, "ops"); err == nil {
		t.Fatal("it rotated without its home")
	}
	s.wantRefusal(s.request("text/plain", "Meanwhile", "k"), http.StatusServiceUnavailable, "new keys")
	s.Peering.Heal()
	check.Eventually(t, "the retry is taken", func() bool {
		s.Alice.MustSync()
		return s.do(s.request("text/plain", "Meanwhile", "k")).Code == http.StatusOK
	})
}

func TestTheKindsRulesHold(t *testing.T) {
	s := newStand(t, target.Fax, ua.TargetOptions{MaxSize: 4 << 10})
	s.wantRefusal(s.request("text/plain", "Words", ""), http.StatusUnsupportedMediaType, "carry image")
	s.wantRefusal(s.request("image/tiff", strings.Repeat("x", 4<<10), ""), http.StatusRequestEntityTooLarge, "takes 4096")
	unannounced := s.request("image/tiff", "", "")
	unannounced.Body, unannounced.ContentLength = io.NopCloser(bytes.NewReader(make([]byte, 1<<20))), -1
	s.wantRefusal(unannounced, http.StatusRequestEntityTooLarge, "4.0 KiB")
	s.post(multipartType, field("from", "1")+file("page.tiff", bytesType, "II")+end, "")
	s.Alice.Has("ops", "From 1")
}

func TestOnlyASecretPostOverAPrivateWayIsTakenAndNotTooOften(t *testing.T) {
	s := newStand(t, target.Room, ua.TargetOptions{})
	plain := func(from, told string) *http.Request {
		r := s.request("text/plain", "Hi", "")
		r.TLS, r.RemoteAddr = nil, from
		r.Header.Set("X-Forwarded-Proto", told)
		return r
	}
	s.wantRefusal(plain("192.0.2.1:1", "https"), http.StatusForbidden, "only HTTPS")
	s.wantRefusal(plain("127.0.0.1:1", "http"), http.StatusForbidden, "only HTTPS")
	s.wantRefusal(httptest.NewRequest(http.MethodGet, s.url, nil), http.StatusMethodNotAllowed, "only POST")
	for _, token := range []keys.Password{"", keys.NewPassword(), keys.Password(s.hook.ID.String())} {
		s.wantRefusal(httptest.NewRequest(http.MethodPost, URL("https://a.example", token), nil), http.StatusNotFound, "no such hook")
	}
	for range Burst {
		s.wantRefusal(s.request("text/plain", "", ""), http.StatusUnprocessableEntity, "nothing to post")
	}
	s.wantRefusal(s.request("text/plain", "Hi", ""), http.StatusTooManyRequests, "a second")
	s.now = s.now.Add(time.Second)
	check.Equal(t, "later, on loopback", s.do(plain("[::1]:1", "")).Code, http.StatusOK)
	s.Alice.Has("ops", "")
}
