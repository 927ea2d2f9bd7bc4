package doctor

import "fmt"

// Area is the part of a server that a finding is about.
type Area string

// The areas.
const (
	Server      Area = "server"
	Cluster     Area = "cluster"
	DNS         Area = "dns"
	Certificate Area = "certificate"
	Ports       Area = "port"
	Peers       Area = "peer"
	Clock       Area = "clock"
	Disk        Area = "disk"
	Backup      Area = "backup"
)

// Verdict says how a check came out.
type Verdict string

// The verdicts.
const (
	OK Verdict = "ok"
	// Skipped is for what the settings use, and nothing was at hand to check.
	Skipped Verdict = "skipped"
	// Warning is for what works, and not as well or for as long as it should.
	Warning Verdict = "warning"
	// Failure is for what loses, refuses or holds up mail, or is about to.
	Failure Verdict = "failure"
)

// Finding is the outcome of one check. Its texts may quote other servers.
type Finding struct {
	Area Area `json:"area"`
	// Check names what was checked, like "MX example.org", the same whatever the verdict.
	Check   string  `json:"check"`
	Verdict Verdict `json:"verdict"`
	// Detail is what was found, and Mend what to do about it unless it is OK.
	Detail string `json:"detail"`
	Mend   string `json:"mend,omitempty"`
}

// check makes the findings about one thing.
type check struct {
	area Area
	name string
}

func (c check) found(verdict Verdict, format string, args ...any) Finding {
	const maxDetail = 600
	return Finding{Area: c.area, Check: c.name, Verdict: verdict, Detail: fmt.Sprintf("%.*s", maxDetail, fmt.Sprintf(format, args...))}
}

func (f Finding) mend(format string, args ...any) Finding {
	f.Mend = fmt.Sprintf(format, args...)
	return f
}
