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
//	@tag.description			Queues, offers and escalation. To try them, first send [the batch](#/Tickets/batch)
//	@tag.name					Events
//	@tag.description			The log, as a list, a stream or webhooks
//	@tag.name					Reports
//	@tag.description			Volume, waits and service level
//	@tag.name					Forgetting
//	@tag.description			Erasure, and pruning of old history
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
//	@description				Type "Bearer", a space, and then the key. Local mode needs no key.
//
//	@securityDefinitions.apikey	Workspace
//	@in							header
//	@name						Allot-Workspace
//	@description				Optional: the id of the workspace that a key of the deployment acts on. The default is "default".
package httpapi
