package session

import (
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
	"time"

	"example.org/ums/internal/check"
)

// browser is one that has begun a session.
type browser struct {
	t      *testing.T
	jar    Jar
	id     ID
	cookie *http.Cookie
}

func begin(t *testing.T, jar Jar, c Credential) browser {
	answer := httptest.NewRecorder()
	s := check.Must(jar.Begin(answer, httptest.NewRequest(http.MethodPost, "/", nil), c))(t)
	return browser{t, jar, s.ID, check.Must(http.ParseSetCookie(answer.Header().Get("Set-Cookie")))(t)}
}

func (b browser) find() (Session, error) {
	r := httptest.NewRequest(http.MethodGet, "/", nil)
	r.AddCookie(b.cookie)
	return b.jar.Find(httptest.NewRecorder(), r)
}

// rest makes it seem that more time has passed since the session was last used.
func (b browser) rest(length time.Duration) {
	used := check.Must(os.Stat(b.jar.path(b.id)))(b.t).ModTime()
	check.OK(b.t, os.Chtimes(b.jar.path(b.id), time.Time{}, used.Add(-length)))
}

func TestASessionLastsForAsLongAsItIsUsed(t *testing.T) {
	jar := Jar{Dir: t.TempDir(), Cookie: "ums", HTTPS: true}
	for life, given := range map[time.Duration]Credential{briefLife: {"alice", "secret", false}, lastingLife: {"alice", "secret", true}} {
		b := begin(t, jar, given)
		if c := b.cookie; c.Name != "__Host-ums" || !c.Secure || !c.HttpOnly || c.SameSite != http.SameSiteLaxMode || (c.MaxAge > 0) != given.Lasting {
			t.Errorf("the cookie is %v", c)
		}
		for range 3 {
			b.rest(life - time.Hour)
			check.Equal(t, "the credential", check.Must(b.find())(t).Credential, given)
		}
		b.rest(life + time.Minute)
		check.Is(t, "an unused session", check.Err(b.find()), ErrNone)
	}
	check.Equal(t, "files left", len(check.Must(os.ReadDir(jar.Dir))(t)), 0)
}

func TestOneAccountCannotFillTheDiskOrPushOutAnother(t *testing.T) {
	jar := Jar{Dir: t.TempDir(), Cookie: "ums"}
	bob, oldest := begin(t, jar, Credential{Account: "bob"}), begin(t, jar, Credential{Account: "alice"})
	bob.rest(2 * time.Minute)
	oldest.rest(time.Minute)
	for range perAccount {
		begin(t, jar, Credential{Account: "alice"})
	}
	check.Equal(t, "files", len(check.Must(os.ReadDir(jar.Dir))(t)), perAccount+1)
	check.Is(t, "the oldest of the many", check.Err(oldest.find()), ErrNone)
	check.OK(t, check.Err(bob.find()))
}

func TestACookieNamesNoOtherFile(t *testing.T) {
	b := begin(t, Jar{Dir: t.TempDir(), Cookie: "ums"}, Credential{Account: "alice"})
	for _, value := range []string{"", "-", "../../x-y", string(b.id), b.cookie.Value[:len(b.cookie.Value)-1]} {
		b.cookie.Value = value
		check.Is(t, value, check.Err(b.find()), ErrNone)
	}
}
