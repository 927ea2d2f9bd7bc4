package operator

import (
	"html/template"
	"sync/atomic"
	"time"

	"example.org/ums/gateways/web/internal/page"
)

// Finding is the outcome of one of the doctor's checks. Its texts may quote other servers.
type Finding struct {
	Area, Check string
	// Verdict is ok, skipped, warning or failure.
	Verdict string
	// Detail is what was found, and Mend what to do about it.
	Detail, Mend string
}

// Remedy draws Mend.
func (f Finding) Remedy() template.HTML { return withCommands(f.Mend) }

// examination is one run of the doctor.
type examination struct {
	at       time.Time
	findings []Finding
}

// doctor keeps the latest, since a run uses the network and takes a while.
type doctor struct{ latest atomic.Pointer[examination] }

func examine(v *visit) error {
	findings, err := v.config.Examine(v.Context())
	if err != nil {
		return err
	}
	v.doctor.latest.Store(&examination{time.Now(), findings})
	return v.Done(doctorPath, "")
}

type findingsPage struct {
	// At is zero if the doctor has not run.
	At                       page.Moment
	Failures, Warnings, Rest []Finding
}

var findingsView = page.NewView[findingsPage](templates, "doctor.html")

func showFindings(v *visit) error {
	var shown findingsPage
	if latest := v.doctor.latest.Load(); latest != nil {
		shown.At = v.Moment(latest.at)
		for _, f := range latest.findings {
			switch f.Verdict {
			case "failure":
				shown.Failures = append(shown.Failures, f)
			case "warning":
				shown.Warnings = append(shown.Warnings, f)
			default:
				shown.Rest = append(shown.Rest, f)
			}
		}
	}
	return findingsView.Show(v.Visit, page.Head{Title: "Doctor", Within: doctorPath}, shown)
}
