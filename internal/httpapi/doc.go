// Package httpapi is Allot's HTTP edge, and the only place with Fiber. Its
// handlers decode, call and encode.
//
//	@title						Allot
//	@version					1
//	@description.markdown
//	@license.name				MIT
//	@accept						json
//	@produce					json,application/problem+json
//
//	@tag.name					Assignees
//	@tag.description			People who hold tickets, up to a capacity
//	@tag.name					Tickets
//	@tag.description			Create, assign and close
//	@tag.name					Routing
//	@tag.description			Queues, offers and escalation
//	@tag.name					Events
//	@tag.description			The log, as a list, a stream or webhooks
//	@tag.name					Workspaces
//	@tag.description			Many desks in one deployment, and their keys
//	@tag.name					Operating
//	@tag.description			The read model, its repair, and health
//
//	@security					Key
//	@security					Key && Workspace
//
//	@securityDefinitions.apikey	Key
//	@in							header
//	@name						Authorization
//	@description				"Bearer KEY". Local mode needs none.
//
//	@securityDefinitions.apikey	Workspace
//	@in							header
//	@name						Allot-Workspace
//	@description				The workspace that a key of the deployment acts on. The default is "default".
package httpapi
