package doctor

import (
	"context"
	"errors"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"

	"example.org/ums/gateways/relay"
	"example.org/ums/keys"
	"example.org/ums/ta/wire/link"
)

// Listener is a port that the settings open.
type Listener struct {
	// Name is that of its setting.
	Name    string
	Address string
	// Public is the port of the host name at which mail programs expect it, if any do.
	Public uint16
}

const wayIn = "open the port in the firewall, and check that the name leads to this machine; behind NAT, try it from outside too"

func at(host string, port uint16) string { return net.JoinHostPort(host, strconv.Itoa(int(port))) }

func (e *examination) portProbes() (probes []probe) {
	if e.State == nil {
		return nil // Whether the ports should be open or free is not known.
	}
	for _, l := range e.Listeners {
		probes = append(probes, one(func(ctx context.Context) Finding { return e.listener(ctx, l) }))
	}
	if e.running() {
		for _, endpoint := range e.State.Link.Endpoints {
			probes = append(probes, one(func(ctx context.Context) Finding { return e.advertised(ctx, endpoint) }))
		}
	}
	return probes
}

func (e *examination) knock(ctx context.Context, address string) error {
	conn, err := e.own.DialTrusted(ctx, "tcp", address)
	if err == nil {
		conn.Close()
	}
	return err
}

func (e *examination) listener(ctx context.Context, l Listener) Finding {
	c := check{Ports, l.Name + " " + l.Address}
	host, port, _ := net.SplitHostPort(l.Address)
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	switch err := e.knock(ctx, net.JoinHostPort(host, port)); {
	case !e.running() && err == nil:
		return c.found(Failure, "another program has this port").mend("stop that one, which `ss -ltnp` names, or choose another port")
	case !e.running():
		return c.found(OK, "free")
	case err != nil:
		return c.found(Failure, "nothing listens: %v", err).mend("restart the server, if the setting is new; if serve has its ports as flags, give doctor the same")
	case l.Public == 0:
		return c.found(OK, "listening")
	}
	addresses, _ := e.addresses(ctx, string(e.Hostname)) // The host name has a check of its own.
	if len(addresses) == 0 {
		return c.found(Skipped, "listening, and %s has no address at which to try it", e.Hostname).mend("give it one")
	}
	for _, err := range each(addresses, func(address string) error { return e.knock(ctx, at(address, l.Public)) }) {
		if err != nil {
			return c.found(Failure, "listening, and not reached at %s: %v", e.Hostname, err).mend(wayIn)
		}
	}
	return c.found(OK, "listening, and reached from here at %s", at(string(e.Hostname), l.Public))
}

func (e *examination) advertised(ctx context.Context, endpoint string) Finding {
	c := check{Ports, "advertise " + endpoint}
	if e.leadsNowhere(endpoint) {
		return c.found(Skipped, "its node is away").mend("see to the node first")
	}
	switch _, err := readClock(ctx, []string{endpoint}, e.State.Link.Key, e.own.DialTrusted); {
	case errors.Is(err, link.ErrWrongKey):
		return c.found(Failure, "another ums server answers there").mend("set advertise to an address of this one")
	case err != nil:
		return c.found(Failure, "users and other servers are sent there, and it is not reached: %v", err).mend("correct advertise, or " + wayIn)
	}
	return c.found(OK, "this server answers there")
}

// outboundProbes try the programs and servers that mail passes through.
func (e *examination) outboundProbes() (probes []probe) {
	for _, address := range e.Milters {
		probes = append(probes, one(func(ctx context.Context) Finding { return e.milter(ctx, address) }))
	}
	if e.Relay == nil {
		return probes
	}
	carrier := relay.New(*e.Relay)
	try := func(name string, domain keys.Domain, own bool, verdict Verdict, mend string) {
		probes = append(probes, one(func(ctx context.Context) Finding {
			host, err := carrier.Probe(ctx, domain, own)
			if err != nil {
				return check{Ports, name}.found(verdict, "%v", err).mend("%s", mend)
			}
			return check{Ports, name}.found(OK, "%s is ready for mail", host)
		}))
	}
	if e.Relay.OldServer != "" {
		try("old_server "+e.Relay.OldServer, e.Domain, true, Failure, "start it, or remove old_server once everyone has moved")
	}
	if !e.sendsDirectly() {
		try("smarthost "+e.Relay.Smarthost.Address, e.Domain, false, Failure, "check address, user and password_file under [smarthost]")
		return probes
	}
	const blocked = "if no domain is reached, ask your provider to unblock outgoing port 25, or set a smarthost"
	for _, domain := range e.Recipients {
		try("outbound to "+string(domain), domain, false, Failure, blocked)
	}
	if len(e.Recipients) > 0 {
		return probes
	}
	waiting := e.awaited()
	for _, domain := range waiting {
		// What is in the queue may be there by the other side's fault.
		try("outbound to "+string(domain), domain, false, Warning, blocked)
	}
	if len(waiting) == 0 {
		probes = append(probes, one(func(context.Context) Finding {
			return check{Ports, "outbound"}.found(Skipped, "no mail is waiting, so there is no server to try port 25 at").mend("name a domain that you write to: `umsd doctor --to DOMAIN`")
		}))
	}
	return probes
}

// awaited returns a few of the domains for which internet mail is in the queue.
func (e *examination) awaited() (domains []keys.Domain) {
	const most = 3
	if e.State == nil {
		return nil
	}
	for _, to := range slices.SortedFunc(maps.Keys(e.State.Queue), e.State.oldestFirst) {
		if to.Internet && len(domains) < most && !slices.Contains(e.State.Domains, to.Domain) {
			domains = append(domains, to.Domain)
		}
	}
	return domains
}

func (e *examination) milter(ctx context.Context, address string) Finding {
	c, network := check{Ports, "milter " + address}, "tcp"
	if strings.Contains(address, "/") {
		network = "unix"
	}
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return c.found(Failure, "all incoming mail is deferred: %v", err).mend("start the filter and let the server's user reach it, or remove it from milters")
	}
	conn.Close()
	return c.found(OK, "listening")
}
