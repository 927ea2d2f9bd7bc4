// Package webhook lets a script, or a provider of SMS, fax or voice mail, post to a
// target by an HTTP request to a secret URL.
//
// [New] returns the handler for all below [Prefix]. It answers 200 only once the post
// is on disk. It fetches nothing, and logs neither a URL nor what was posted.
package webhook

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"example.org/ums/gateways/door"
	"example.org/ums/gateways/internal/ration"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua/inlet"
)

// Prefix starts the path of every hook.
const Prefix = "/webhooks/"

// The limits on one hook.
const (
	// MaxBody bounds a request's body, which is held in memory.
	MaxBody = 32 << 20
	// Burst is how many requests may come at once.
	Burst = 100
	// PerSecond is how many may come after that.
	PerSecond = 2
	// smallBody is the size above which only a few requests are taken at a time.
	smallBody = 64 << 10
	// patience bounds the wait for a small body and for a large one.
	patience, longPatience = 10 * time.Second, 5 * time.Minute
)

// URL returns the address of a hook at a site. It is a secret.
func URL(site wire.Site, token keys.Password) string { return string(site) + Prefix + string(token) }

// Config says where posts go.
type Config struct {
	Inlet *inlet.Inlet
	Log   *slog.Logger
	// Now stands in for the clock by which rates are reckoned, if it is set.
	Now func() time.Time
}

type server struct {
	Config
	requests ration.Rate[keys.Hash]
	large    ration.Share[keys.Hash]
}

// New returns a handler that is safe for concurrent use.
func New(config Config) http.Handler {
	s := &server{Config: config}
	if s.Now == nil {
		s.Now = time.Now
	}
	s.requests.PerSecond, s.requests.Burst = PerSecond, Burst
	s.large.Each, s.large.All = 4, 8
	return s
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	hook, err := s.find(r)
	if err != nil {
		s.refuse(w, err)
		return
	}
	body, done, err := s.read(w, r, hook)
	if err != nil {
		s.refuse(w, err)
		return
	}
	defer done()
	got, err := parse(r.Header, body)
	var id tism.ID
	if err == nil {
		// A caller who hangs up now will try again, and must not leave half an upload.
		id, err = hook.Post(context.WithoutCancel(r.Context()), got.Message)
	}
	if err != nil {
		s.refuse(w, err)
		return
	}
	s.Log.Debug("a hook has posted", "hook", hook.ID, "message", id)
	confirm(w, id, got.instruct)
}

func (s *server) find(r *http.Request) (*inlet.Hook, error) {
	switch {
	case !door.Private(r):
		return nil, refusef(http.StatusForbidden, "a hook takes only HTTPS; this URL has crossed a network in the clear, so replace the hook")
	case r.Method != http.MethodPost:
		return nil, refusef(http.StatusMethodNotAllowed, "a hook takes only POST")
	}
	token := strings.TrimSuffix(strings.TrimPrefix(r.URL.Path, Prefix), "/")
	hook, err := s.Inlet.Hook(r.Context(), keys.Password(token))
	if err == nil && !s.requests.Allow(hook.ID, s.Now()) {
		err = refusef(http.StatusTooManyRequests, "a hook takes %d requests at once, and %d a second after that; try again", Burst, PerSecond)
	}
	return hook, err
}

// read returns a request's body. Call done once it is no longer needed.
func (s *server) read(w http.ResponseWriter, r *http.Request, hook *inlet.Hook) (_ []byte, done func(), _ error) {
	limit := int64(MaxBody)
	if hook.MaxSize > 0 {
		// JSON may spell a byte with six, and a provider adds fields of its own.
		limit = min(limit, 6*min(hook.MaxSize, MaxBody)+smallBody)
	}
	tooLarge := wire.TooLarge.Errorf("the request is too large for this hook, whose messages may have %s", humanize.IBytes(uint64(bound(hook))))
	if r.ContentLength > limit {
		return nil, nil, tooLarge
	}
	allow(w, patience)
	var body bytes.Buffer
	source := http.MaxBytesReader(w, r.Body, limit)
	size, err := body.ReadFrom(io.LimitReader(source, smallBody+1))
	if done = func() {}; size > smallBody {
		var ok bool
		if done, ok = s.large.Take(hook.ID, 1); !ok {
			return nil, nil, refusef(http.StatusTooManyRequests, "too many large requests are under way; try again")
		}
		allow(w, longPatience)
		body.Grow(int(max(r.ContentLength-size, 0)) + bytes.MinRead)
		_, err = body.ReadFrom(source)
	}
	if err == nil {
		return body.Bytes(), done, nil
	}
	done()
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, nil, tooLarge
	}
	return nil, nil, wire.Invalid.Errorf("the request's body was cut short, or came too slowly; send it again")
}

func bound(hook *inlet.Hook) int64 {
	if hook.MaxSize > 0 {
		return min(hook.MaxSize, MaxBody)
	}
	return MaxBody
}

// allow gives a body so long to come, and leaves time to post it and answer.
func allow(w http.ResponseWriter, wait time.Duration) {
	response := http.NewResponseController(w) // A writer without deadlines needs none.
	_ = response.SetReadDeadline(time.Now().Add(wait))
	_ = response.SetWriteDeadline(time.Now().Add(wait + time.Minute))
}
