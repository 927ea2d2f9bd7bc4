package hosted

import (
	"log/slog"
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

// rig is a server with a host, and the hosted user alice.
type rig struct {
	*Host
	t        *testing.T
	server   *tatest.Server
	password keys.Password
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	r := &rig{t: t, server: tatest.Start(t, "a.example")}
	r.password = r.add("alice")
	r.newHost()
	return r
}

func (r *rig) newHost() {
	host := New(Config{Dir: r.server.Config.Dir, Operator: r.server, Dial: r.server.Dial, Hatch: r.server.Agent().Hatch(), Clock: r.server.Now, Log: slog.New(slog.NewTextHandler(r.t.Output(), nil))})
	r.t.Cleanup(func() { check.Equal(r.t, "closing", host.Close(), nil) })
	r.Host = host
}

func (r *rig) add(name keys.Name) keys.Password {
	return check.Sure(Add(r.t.Context(), r.server, r.server.Config.Dir, wire.AddUserRequest{Name: name}))
}

func (r *rig) recovered() *Account {
	return check.Sure(Recover(r.t.Context(), r.server, "alice", r.server.Phrase))
}

func (r *rig) login(password keys.Password) *ua.Login {
	return check.Sure(r.Login(r.t.Context(), "alice", string(password)))
}

// try returns the error of a login, which it closes if there is none.
func (r *rig) try(name string, password keys.Password) error {
	login, err := r.Login(r.t.Context(), name, string(password))
	if err == nil {
		login.Close()
	}
	return err
}

func (r *rig) awaitClosed() {
	r.t.Helper()
	check.Eventually(r.t, "no account is open", func() bool { return len(r.Open()) == 0 })
}

func join(t *testing.T, server *tatest.Server, name keys.Name) *ua.Agent {
	return uatest.Join(t, server, server.AddUser(name)).Agent
}

func (r *rig) submit(login *ua.Login, to string) (ua.Outgoing, error) {
	mail := strings.NewReader("From: alice@a.example\r\nSubject: a secret subject\r\n\r\na secret body\r\n")
	return login.Submit(r.t.Context(), ua.Submission{From: "alice@a.example", To: []string{to}, Mail: mail})
}

func count(agent *ua.Agent, folder ua.Folder) int { return check.Sure(agent.Folder(folder)).Messages }

func revoked(login *ua.Login) bool {
	select {
	case <-login.Revoked:
		return true
	default:
		return false
	}
}
