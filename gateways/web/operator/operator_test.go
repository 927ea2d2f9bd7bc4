package operator_test

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"example.org/ums/gateways/login"
	"example.org/ums/gateways/web"
	"example.org/ums/gateways/web/operator"
	"example.org/ums/gateways/web/operator/history"
	"example.org/ums/gateways/web/webtest"
	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/hosted"
	"example.org/ums/ua/steward"
)

// view is the operator's, beside the interface for a server's hosted users.
type view struct {
	*operator.Server
	t        *testing.T
	agent    *tatest.Server
	url, log string
	book     *history.Book
	reading  atomic.Pointer[history.Reading]
}

func serve(t *testing.T, agent *tatest.Server, options ...func(*operator.Config)) *view {
	dir, pages := t.TempDir(), http.NewServeMux()
	site := httptest.NewUnstartedServer(pages)
	v := &view{t: t, agent: agent, url: "http://" + site.Listener.Addr().String(), log: filepath.Join(dir, "log")}
	file := check.Must(os.Create(v.log))(t)
	log := slog.New(slog.NewTextHandler(file, nil))
	v.reading.Store(new(history.Reading))
	v.book = history.Open(filepath.Join(dir, history.File), func(context.Context) (history.Reading, error) { return *v.reading.Load(), nil }, log)
	config := operator.Config{
		Agent: agent, Domain: agent.Config.Domain, Dir: agent.Config.Dir, Site: wire.Site(v.url), Sessions: filepath.Join(dir, "operator"),
		History: v.book, Condition: func() operator.Condition { return operator.Condition{Overdue: true} }, Log: log,
	}
	for _, option := range options {
		option(&config)
	}
	v.Server = operator.New(config)
	host := hosted.New(hosted.Config{Dir: agent.Config.Dir, Operator: agent, Dial: agent.Dial, Hatch: agent.Agent().Hatch(), Log: log})
	users := web.New(web.Config{Gate: login.NewGate(host, log), Site: config.Site, Dir: dir, Hosted: true, Log: log})
	pages.Handle("/", users)
	pages.Handle(operator.Prefix, v)
	site.Start()
	t.Cleanup(func() {
		users.Close()
		site.CloseClientConnections()
		site.Close()
		check.OK(t, host.Close())
		check.OK(t, file.Close())
	})
	return v
}

func (v *view) newPassword() keys.Password {
	return check.Must(steward.NewPassword(v.t.Context(), v.agent))(v.t)
}

func (v *view) logIn() *webtest.Client {
	c := webtest.NewClient(v.t, v.url)
	c.Post("/operator/login", "password", string(v.newPassword())).Is(http.StatusOK).Says("Taking mail")
	return c
}

func (v *view) logged() string { return string(check.Must(os.ReadFile(v.log))(v.t)) }

func (v *view) wantLogged(lines ...string) {
	v.t.Helper()
	for _, line := range lines {
		if log := v.logged(); !strings.Contains(log, line) {
			v.t.Errorf("the log lacks %s:\n%s", line, log)
		}
	}
}

func (v *view) account(name keys.Name) wire.Account {
	return tatest.Operate(v.agent, wire.Appraise, name).Account
}
