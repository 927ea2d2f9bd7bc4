package premises

import (
	"context"
	"net/http"

	"example.org/ums/cmd/umsd/internal/checkup"
	"example.org/ums/cmd/umsd/internal/cockpit"
	"example.org/ums/cmd/umsd/internal/doctor"
	"example.org/ums/cmd/umsd/internal/settings"
	"example.org/ums/gateways/web/operator"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
)

// Service is what the operator's view shows of the process around the premises.
type Service interface {
	// Condition leaves out the nodes.
	Condition() operator.Condition
	// InternetMail counts the messages that have been received since the start.
	InternetMail() int64
	// Applied returns the settings that were last read, with this node's own ports.
	Applied() settings.Settings
}

// addCockpit serves the operator's view.
func (p *Premises) addCockpit(pages *http.ServeMux, site wire.Site) {
	p.cockpit = cockpit.New(cockpit.Server{
		Agent: p.agent, Dir: p.Dir, Site: site, Log: p.Log, Condition: p.condition, Patient: p.asPatient, InternetMail: p.internetMail,
	})
	pages.Handle(operator.Prefix, p.cockpit)
}

// OperatorLink logs a browser in to the operator's view, on a web port with no TLS.
func (p *Premises) OperatorLink(password keys.Password) string {
	return "http://" + p.doors["web"].Addr().String() + p.cockpit.Pass(password)
}

func (p *Premises) condition() (c operator.Condition) {
	if p.Service != nil {
		c = p.Service.Condition()
	}
	if p.Term != nil {
		c.Nodes = p.Term.Nodes()
	}
	return c
}

func (p *Premises) internetMail() int64 {
	if p.Service == nil {
		return 0
	}
	return p.Service.InternetMail()
}

func (p *Premises) asPatient(ctx context.Context) (doctor.Patient, error) {
	current := p.Settings
	if p.Service != nil {
		current = p.Service.Applied()
	}
	return checkup.Patient(current, p.Dir, func(patient *doctor.Patient) (err error) {
		patient.Nodes = p.condition().Nodes
		patient.State, err = doctor.Ask(ctx, p.agent.Console())
		return err
	})
}
