package httpapi

import (
	"cmp"
	"net/netip"
	"net/url"
	"strings"

	"github.com/gofiber/fiber/v2"

	"allot/internal/auth"
	"allot/internal/desk"
)

const headerWorkspace = "Allot-Workspace"

// admit finds out who is calling, and refuses them unless they have the role.
func (s *Server) admit(c *call, role auth.Role) (err error) {
	badID := c.identify()
	if s.share(c); s.Keys.Keyless() {
		if err := c.requireSameSite(role == public); err != nil {
			return err
		}
	}
	if role != public {
		if err := s.Node.Outdated(); err != nil {
			return err
		}
		if c.caller, err = s.Keys.Admit(s.open, c.secret(), c.Get(headerWorkspace)); err != nil {
			return err
		}
		return cmp.Or(c.require(role), badID)
	}
	return badID
}

func (c *call) require(role auth.Role) error {
	if !c.caller.Role.Includes(role) {
		return desk.Refuse(desk.CodeForbidden, "this needs the %s role, and key %q has the role %s", role, c.caller.Name, c.caller.Role)
	}
	if c.caller.Agent != nil && (c.Get(headerActor) != "" || c.Get(headerActorEncoded) != "") {
		return desk.Refuse(desk.CodeForbidden, "an agent key acts for nobody else, so it may not send X-Actor")
	}
	return nil
}

// routeOfDeployment registers a route that is closed to the keys of a workspace.
func (s *Server) routeOfDeployment(method, path string, role auth.Role, handle func(*call) error) {
	s.route(method, path, role, func(c *call) error {
		if !c.caller.OfDeployment() {
			return desk.Refuse(desk.CodeForbidden, "this needs a key of the deployment, and key %q belongs to one workspace", c.caller.Name)
		}
		return handle(c)
	})
	s.lastRoute().OfDeployment = true
}

// secret returns the bearer token, which is valid only until the handler returns.
func (c *call) secret() string { return bearer(c.Get(fiber.HeaderAuthorization)) }

func bearer(authorization string) string {
	if scheme, secret, _ := strings.Cut(authorization, " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(secret)
	}
	return ""
}

// requireSameSite stands in for a key. Without it any page in the user's
// browser could send commands, directly or through a name that it points at loopback.
func (c *call) requireSameSite(linkable bool) error {
	host := string(c.Request().Host())
	name := (&url.URL{Host: host}).Hostname()
	if ip, _ := netip.ParseAddr(name); !ip.IsLoopback() && name != "localhost" {
		return desk.Refuse(desk.CodeForbidden, "Host %s is not this machine; set ALLOT_ADMIN_KEY to serve other names", desk.Quote(host))
	}
	origin, site := c.Get(fiber.HeaderOrigin), c.Get("Sec-Fetch-Site")
	followedLink := linkable && c.Get("Sec-Fetch-Mode") == "navigate"
	if origin != "" && origin != "http://"+host || (site == "cross-site" || site == "same-site") && !followedLink {
		return desk.Refuse(desk.CodeForbidden, "without a key, requests from another Origin are refused")
	}
	return nil
}

// Me is the caller, and what kind of server this is.
type Me struct {
	auth.Caller
	// Whom an agent key acts as. Null for any other role.
	AssigneeID desk.ID `json:"assignee_id" extensions:"x-nullable"`
	// True in local mode.
	Local bool `json:"local"`
}

// @Summary	Who the key belongs to
// @ID			me
// @Tags		Operating
// @Success	200		{object}	Me
// @Router		/v1/me [get]
func (s *Server) me(c *call) error {
	if err := c.params().done(); err != nil {
		return err
	}
	me := Me{Caller: c.caller, Local: s.Local}
	if c.caller.Agent != nil {
		me.AssigneeID = c.caller.Agent.AssigneeID
	}
	return send(c, fiber.StatusOK, me)
}
