// Package session keeps people logged in to the web interface, across restarts.
//
// A browser's cookie has a secret, and the server a file with the password sealed under
// it. Neither opens an account without the other, so a stolen disk gives nothing, and
// nor does a cookie once its file is gone.
package session

import (
	"errors"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.org/ums/internal/codec"
	"example.org/ums/internal/durable"
	"example.org/ums/keys"
)

const (
	// A session ends once it has been unused for so long.
	lastingLife = 30 * 24 * time.Hour
	briefLife   = 12 * time.Hour
	// renewal is how often use is noted on disk.
	renewal = time.Hour
	// perAccount bounds the sessions of one account. The one unused for longest makes way.
	perAccount = 32

	sealLabel    keys.Label = "web session"
	idLabel      keys.Label = "web session id"
	accountLabel keys.Label = "web account"
)

// ErrNone says that a request has no session, or one that has ended.
var ErrNone = errors.New("not logged in")

// Credential is what someone has logged in with.
type Credential struct {
	// Account must be spelled the same at each login.
	Account  string `cbor:"1,keyasint"`
	Password string `cbor:"2,keyasint"`
	// Lasting has the session outlive the browser's window.
	Lasting bool `cbor:"3,keyasint,omitempty"`
}

// ID names a session, and is no secret.
type ID string

// Session is a browser that has logged in.
type Session struct {
	Credential
	ID ID
}

// Jar has the sessions of one kind of login. It is safe for concurrent use.
type Jar struct {
	// Dir is made if need be, and has nothing else.
	Dir string
	// Cookie is the start of the cookie's name.
	Cookie string
	// HTTPS says that browsers reach the site so, even where a proxy hides that.
	HTTPS bool
}

// ticket is the value of a cookie.
type ticket struct {
	account string
	secret  keys.Secret
}

func (t ticket) id() ID { return ID(t.account + "-" + t.secret.Commit(idLabel).String()) }

func (j Jar) path(id ID) string { return filepath.Join(j.Dir, string(id)) }

// Begin starts a session for a credential that has been checked.
func (j Jar) Begin(w http.ResponseWriter, r *http.Request, c Credential) (Session, error) {
	t := ticket{keys.Sum(accountLabel, []byte(c.Account)).String(), keys.NewSecret()}
	if err := errors.Join(durable.MkdirAll(j.Dir), j.sweep(t.account)); err != nil {
		return Session{}, err
	}
	if err := durable.WriteFile(j.path(t.id()), t.secret.Cipher(sealLabel).Seal(codec.Encode(c), nil)); err != nil {
		return Session{}, err
	}
	j.give(w, r, t, c)
	return Session{c, t.id()}, nil
}

// Find returns a request's session, or [ErrNone].
func (j Jar) Find(w http.ResponseWriter, r *http.Request) (Session, error) {
	t, ok := j.ticket(r)
	if !ok {
		return Session{}, ErrNone
	}
	s, path := Session{ID: t.id()}, j.path(t.id())
	sealed, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Session{}, ErrNone
	} else if err != nil {
		return Session{}, err
	}
	file, lost := os.Stat(path)
	plain, damaged := t.secret.Cipher(sealLabel).Open(sealed, nil)
	if lost != nil || damaged != nil || codec.Decode(plain, &s.Credential) != nil {
		return Session{}, ErrNone
	}
	switch unused := time.Since(file.ModTime()); {
	case unused > lastingLife, unused > briefLife && !s.Lasting:
		return Session{}, errors.Join(ErrNone, j.End(w, r))
	case unused > renewal:
		_ = os.Chtimes(path, time.Time{}, time.Now()) // At worst, it ends early.
		j.give(w, r, t, s.Credential)
	}
	return s, nil
}

// End ends a request's session, if it has one, for good.
func (j Jar) End(w http.ResponseWriter, r *http.Request) error {
	t, ok := j.ticket(r)
	if !ok {
		return nil
	}
	gone := j.cookie(r)
	gone.MaxAge = -1
	http.SetCookie(w, gone)
	if err := os.Remove(j.path(t.id())); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return durable.SyncDir(j.Dir)
}

// cookie has the port in its name, since a browser gives all ports of a host one set.
func (j Jar) cookie(r *http.Request) *http.Cookie {
	c := &http.Cookie{Name: j.Cookie, Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: j.HTTPS || r.TLS != nil}
	if port := (&url.URL{Host: r.Host}).Port(); port != "" {
		c.Name += "-" + port
	}
	if c.Secure {
		c.Name = "__Host-" + c.Name // No other host of the domain can set it.
	}
	return c
}

func (j Jar) give(w http.ResponseWriter, r *http.Request, t ticket, c Credential) {
	cookie := j.cookie(r)
	if cookie.Value = t.account + "-" + codec.Text(t.secret[:]); c.Lasting {
		cookie.MaxAge = int(lastingLife.Seconds())
	}
	http.SetCookie(w, cookie)
}

func (j Jar) ticket(r *http.Request) (t ticket, ok bool) {
	cookie, err := r.Cookie(j.cookie(r).Name)
	if err != nil {
		return t, false
	}
	var account keys.Hash
	first, second, _ := strings.Cut(cookie.Value, "-")
	ok = codec.ParseTextInto(account[:], first) == nil && codec.ParseTextInto(t.secret[:], second) == nil
	t.account = account.String()
	return t, ok
}

// sweep removes the sessions that have ended, and leaves an account room for one more.
func (j Jar) sweep(account string) error {
	entries, err := os.ReadDir(j.Dir)
	var own, ended []fs.FileInfo
	for _, entry := range entries {
		file, err := entry.Info()
		switch {
		case err != nil: // It has just been removed.
		case time.Since(file.ModTime()) > lastingLife:
			ended = append(ended, file)
		case strings.HasPrefix(file.Name(), account):
			own = append(own, file)
		}
	}
	slices.SortFunc(own, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, file := range append(ended, own[min(len(own), perAccount-1):]...) {
		_ = os.Remove(j.path(ID(file.Name()))) // Another login may have, or the next one will.
	}
	return err
}
