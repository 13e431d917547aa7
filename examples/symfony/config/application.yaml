# For ../console only: what your own application already has.
framework:
  secret: unused
  serializer: true
  property_info: true
  messenger: { reset_on_message: true }

services:
  App\:
    resource: '../src/{Command,MessageHandler}'
    autowire: true
    autoconfigure: true
