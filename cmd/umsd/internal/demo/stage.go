package demo

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/umsd/internal/founding"
	"example.org/ums/cmd/umsd/internal/logbook"
	"example.org/ums/cmd/umsd/internal/monitor"
	"example.org/ums/cmd/umsd/internal/premises"
	"example.org/ums/cmd/umsd/internal/settings"
	"example.org/ums/gateways/door"
	"example.org/ums/gateways/login"
	"example.org/ums/gateways/web"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
	"example.org/ums/ua/steward"
)

// stage is two real servers, their users, and a bridge for the visitor's browser.
type stage struct {
	*cli.Shell
	root    string
	servers []*premises.Premises
	users   []*ua.Agent
}

func (d *stage) close() (err error) {
	for _, user := range d.users {
		user.Close()
	}
	for _, p := range d.servers {
		err = errors.Join(err, p.Close())
	}
	return err
}

func (d *stage) run(ctx context.Context) error {
	cast, err := d.build(ctx)
	if err != nil {
		return err
	}
	story, err := cast.Correspond(ctx, []string{d.servers[0].Dir, d.servers[1].Dir})
	if err != nil {
		return err
	}
	if err := cast.Converse(ctx); err != nil {
		return err
	}
	log := d.Logger(slog.LevelWarn)
	port, err := premises.OpenPlain("web", settings.AnyLoopback, log)
	if err != nil {
		return err
	}
	site := "http://" + port.Addr().String()
	pages := web.New(web.Config{Gate: login.NewGate(cast.You, log), Site: wire.Site(site), Dir: filepath.Join(d.root, web.Dir), Log: log})
	defer pages.Close()
	var bridge door.Hall
	bridge.Add("web", port, door.NewWebsite(pages, logbook.Library(log, "the web server")))
	ways, err := d.entrances(ctx, cast.You, site, pages)
	if err != nil {
		return errors.Join(err, bridge.Close())
	}

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return bridge.Serve(ctx) })
	for _, p := range d.servers {
		group.Go(func() error { return p.Serve(ctx) })
	}
	group.Go(func() error { return cast.Live(ctx, d.Shell, func() error { return d.invite(story, ways) }) })
	return group.Wait()
}

func (d *stage) build(ctx context.Context) (Cast, error) {
	for _, domain := range []string{"a.example", "b.example"} {
		if err := d.startServer(ctx, domain); err != nil {
			return Cast{}, err
		}
	}
	for i, p := range d.servers {
		if _, err := wire.AddPeer.Call(ctx, p.Agent().Console(), d.servers[1-i].Agent().Link()); err != nil {
			return Cast{}, err
		}
	}
	for i, name := range []keys.Name{"alice", "bob", "you"} {
		if err := d.join(ctx, d.servers[i%2], name); err != nil {
			return Cast{}, err
		}
	}
	return Cast{Alice: d.users[0], Bob: d.users[1], You: d.users[2]}, nil
}

func (d *stage) startServer(ctx context.Context, domain string) error {
	dir := filepath.Join(d.root, domain)
	f := settings.Founding{Domain: domain, Listen: settings.AnyLoopback, LinksOnly: true}
	if _, err := founding.Create(dir, f, func(keys.Domain, keys.Phrase) error { return nil }); err != nil {
		return err
	}
	own, err := settings.Read(dir)
	if err != nil {
		return err
	}
	own.Web.Listen = settings.AnyLoopback
	p, err := premises.Open(ctx, premises.Config{Settings: own, Dir: dir, Log: d.Logger(slog.LevelWarn), Commits: monitor.NewCommits()})
	if err == nil {
		d.servers = append(d.servers, p)
	}
	return err
}

func (d *stage) join(ctx context.Context, at *premises.Premises, name keys.Name) error {
	link, err := wire.AddUser.Call(ctx, at.Agent().Console(), wire.AddUserRequest{Name: name})
	if err != nil {
		return err
	}
	user, _, err := ua.Join(ctx, filepath.Join(d.root, string(name)), link, ua.Options{DeviceName: "laptop"})
	if err == nil {
		d.users = append(d.users, user)
	}
	return err
}

// entrances are the ways to join in.
type entrances struct {
	Dir      string `json:"dir"`
	Profile  string `json:"profile"`
	Link     string `json:"link"`
	Web      string `json:"web"`
	Operator string `json:"operator"`
	// Password is that of Web, which asks for it before it adds a device or a password.
	Password string `json:"password"`
}

func (d *stage) entrances(ctx context.Context, you *ua.Agent, site string, pages *web.Server) (entrances, error) {
	home := d.servers[0]
	terminal, noDevice := you.AddDevice(ctx)
	password, noPassword := you.AddPassword("browser")
	operators, noOperator := steward.NewPassword(ctx, home.Agent().Console())
	return entrances{
		Dir: d.root, Profile: filepath.Join(d.root, "terminal"), Link: terminal.Link(), Password: password,
		Web: site + pages.Pass("you", password), Operator: home.OperatorLink(operators),
	}, errors.Join(noDevice, noPassword, noOperator)
}

// invite prints what has happened and how to join in.
func (d *stage) invite(story []string, ways entrances) error {
	ums := "ums"
	if _, err := os.Stat(filepath.Join("cmd", "ums", "main.go")); err == nil {
		ums = "go run ./cmd/ums"
	}
	lines := append([]string{
		fmt.Sprintf("a.example is on %s and b.example on %s.", d.servers[0].Agent().Address(), d.servers[1].Agent().Address()),
		"Their files are in " + d.root + ".", "",
	}, story...)
	lines = append(lines, "", "You are you@a.example, and Bob answers whatever you write to him. In a browser:", "",
		"  "+ways.Web, "",
		"Should it ask, your password is "+ways.Password+". The operator of a.example sees:", "",
		"  "+ways.Operator, "",
		"Join in from another terminal too. After these, `"+ums+" chat` has it all on a full screen.", "",
		"  export UMS_PROFILE="+ways.Profile,
		"  "+ums+" join "+ways.Link,
		"  "+ums+` send bob@b.example -s Hello -m "Is anyone there?" --wait`,
		"  "+ums+" ls", "")
	err := cli.Print(d.Shell, ways, lines...)
	d.Notef("ready: Ctrl-C stops the demo and deletes its files")
	return err
}
